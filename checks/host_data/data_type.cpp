#include "checks/host_data/data_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "checks/host_data/float_or_double.h"
#include "shadow/describe.h"
#include "shadow/sample.h"

namespace clsan::host_data {
namespace {

using Word = shadow::Sample::Word;

/// A pool holds several types, and each parameter reads its own part.
bool is_shared_with_another_type(const bounds::Binding& binding) {
  const auto& parameters = binding.kernel.signature->parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const bool same_memory = binding.kernel.arguments->list[index].memory() == binding.memory();
    if (same_memory && parameters[index].type != binding.parameter().type) return true;
  }
  return false;
}

/// The part that the launch is known to read, or else all. Nothing if the uploaded bytes may not matter.
std::optional<bounds::Bounds> part_read(const bounds::Binding& binding) {
  const auto& accesses = binding.facts().accesses;
  if (!accesses.empty() && !accesses.front().reads) return std::nullopt;
  std::optional<bounds::Bounds> part;
  bool reads_first_halves = false;
  for (const compiler::Access& access : accesses) {
    const auto reach = access.reads ? bounds::reach_of(access, binding.inputs()) : std::nullopt;
    if (!reach || !binding.bounds().hold(reach->lowest.offset, access.size)) continue;
    const auto size = static_cast<std::int64_t>(access.size);
    const bounds::Bounds read{reach->lowest.offset,
                              std::min(reach->highest.offset, binding.bounds().end - size) + size};
    part = part ? bounds::Bounds{std::min(part->begin, read.begin), std::max(part->end, read.end)} : read;
    reads_first_halves |= reach->lowest.offset % 8 == 0 || reach->highest.offset % 8 == 0 || access.size > 4;
  }
  if (!part) return bounds::Bounds{0, binding.bounds().end};
  // Floats paired with keys that the kernel skips are like doubles in every way.
  return reads_first_halves ? part : std::nullopt;
}

template <typename Number>
std::string read_as(std::span<const Word> words) {
  constexpr size_t kShown = 6;
  std::vector<Number> numbers(std::min(kShown, words.size_bytes() / sizeof(Number)));
  std::memcpy(numbers.data(), words.data(), numbers.size() * sizeof(Number));
  return fmt::format("{:g}, ...", fmt::join(numbers, ", "));
}

}  // namespace

std::optional<report::Finding> data_type(const bounds::Binding& binding) {
  const compiler::ParameterFacts& facts = binding.facts();
  const auto& number = binding.parameter().number;
  if (!facts.used_as_floating || facts.is_recast || !number || number->of != shadow::Number::Class::floating) {
    return std::nullopt;
  }
  shadow::Memory& memory = *binding.memory();
  shadow::Sample& sample = shadow::Sample::of(memory);
  if (!sample.begin_judging(number->lane_size) || is_shared_with_another_type(binding)) return std::nullopt;
  const auto part = binding.bounds().hold(0, 0) ? part_read(binding) : std::nullopt;
  if (!part) return std::nullopt;
  const size_t start = memory.origin + binding.argument().offset;
  const auto [offset, words] = sample.between(start + part->begin, start + part->end);
  const bool reads_floats = number->lane_size == sizeof(float);
  if (!(reads_floats ? look_like_doubles(words) : look_like_floats(words))) return std::nullopt;

  report::Finding finding = bounds::about_binding(report::Kind::data_type, binding);
  finding.severity = report::Severity::warning;
  if (!facts.accesses.empty()) shadow::place_at(finding, facts.accesses.front().position);
  finding.message =
      fmt::format("{} is declared as {}, but what the host uploaded looks like {}.", bounds::label_of(binding),
                  shadow::declaration_of(binding.parameter()), reads_floats ? "doubles" : "floats");
  finding.details = {fmt::format("From byte {}:", static_cast<std::int64_t>(offset - start)),
                     "  as floats:  " + read_as<float>(words), "  as doubles: " + read_as<double>(words)};
  finding.hint = reads_floats ? "upload an array of cl_float (in NumPy, astype(np.float32)), or declare double."
                              : "upload an array of cl_double (in NumPy, astype(np.float64)), or declare float.";
  return finding;
}

}  // namespace clsan::host_data
