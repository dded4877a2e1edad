#include "checks/host_data/data_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "checks/host_data/float_or_double.h"
#include "checks/host_data/integers.h"
#include "checks/host_data/reading.h"
#include "shadow/describe.h"
#include "shadow/sample.h"

namespace clsan::host_data {
namespace {

using SampledWords = std::span<const shadow::Sample::Word>;

template <typename Number>
std::string read_as(SampledWords words) {
  constexpr size_t kShown = 6;
  std::vector<Number> numbers(std::min(kShown, words.size_bytes() / sizeof(Number)));
  std::memcpy(numbers.data(), words.data(), numbers.size() * sizeof(Number));
  return fmt::format(fmt::runtime(std::is_integral_v<Number> ? "{}, ..." : "{:g}, ..."), fmt::join(numbers, ", "));
}

struct ContentInfo {
  std::string_view name;
  std::string_view type;
  std::string_view numpy_type;
  std::string (*show)(SampledWords);
};

const ContentInfo& info_of(Content content) {
  static constexpr auto kContents = std::to_array<ContentInfo>({
      {"floats", "float", "float32", read_as<float>},
      {"doubles", "double", "float64", read_as<double>},
      {"32-bit integers", "int", "int32", read_as<std::int32_t>},
      {"64-bit integers", "long", "int64", read_as<std::int64_t>},
  });
  return kContents.at(static_cast<size_t>(content));
}

/// What the words seem to be, if that is not what they are read as.
std::optional<Content> other_content(SampledWords words, Content read) {
  if (read == Content::ints) return look_like_longs(words) ? std::optional{Content::longs} : std::nullopt;
  if (look_like_integers(words)) return look_like_longs(words) ? Content::longs : Content::ints;
  if (read == Content::floats) return look_like_doubles(words) ? std::optional{Content::doubles} : std::nullopt;
  return look_like_floats(words) ? std::optional{Content::floats} : std::nullopt;
}

}  // namespace

std::string_view name_of(Content content) { return info_of(content).name; }

report::Finding about_data_type(const bounds::Binding& binding) {
  report::Finding finding = bounds::about_binding(report::Kind::data_type, binding);
  finding.severity = report::Severity::warning;
  if (!binding.facts().accesses.empty())
    shadow::place_at(finding, binding.facts().accesses.front().position, *binding.kernel.signature);
  return finding;
}

std::vector<std::string> both_ways(SampledWords words, std::int64_t offset, Content read, Content held) {
  const size_t width = std::max(name_of(read).size(), name_of(held).size()) + 1;
  const auto line = [&](Content as) {
    return fmt::format("  as {:{}} {}", fmt::format("{}:", name_of(as)), width, info_of(as).show(words));
  };
  return {fmt::format("From byte {}:", offset), line(read), line(held)};
}

Content content_read_by(const shadow::Parameter& parameter) {
  if (parameter.number->of != shadow::Number::Class::floating) return Content::ints;
  return parameter.number->lane_size == sizeof(float) ? Content::floats : Content::doubles;
}

std::optional<report::Finding> data_type(const bounds::Binding& binding) {
  if (!computes_with_floating(binding.parameter()) && !reads_ints(binding.parameter())) return std::nullopt;
  const Content read = content_read_by(binding.parameter());
  shadow::Memory& memory = *binding.memory();
  shadow::Sample& sample = shadow::Sample::of(memory);
  if (!sample.begin_judging(static_cast<unsigned>(read)) || is_shared_with_another_type(binding)) return std::nullopt;
  if (!binding.bounds().hold(0, 0)) return std::nullopt;
  // The half that a launch leaves unread is evidence too.
  const auto part = read == Content::ints ? bounds::Bounds{0, binding.bounds().end} : part_read(binding);
  if (!part) return std::nullopt;
  const size_t start = memory.origin + binding.argument().offset;
  const auto [offset, words] = sample.between(start + part->begin, start + part->end);
  const auto held = other_content(words, read);
  if (!held || (read == Content::ints && !counts_longs(binding))) return std::nullopt;
  // The tail of a curve that underflows is like integers, but the rest of its buffer is not.
  const bool is_denormal = read != Content::ints && look_like_integers(words);
  if (is_denormal && !are_all_small(sample.between(start, start + binding.bounds().end).values)) return std::nullopt;
  if (skips_reads(binding)) {
    sample.judge_again(static_cast<unsigned>(read));
    return std::nullopt;
  }

  report::Finding finding = about_data_type(binding);
  finding.message = fmt::format("{} is declared as {}, but what the host uploaded looks like {}.",
                                bounds::label_of(binding), shadow::declaration_of(binding.parameter()), name_of(*held));
  finding.details = both_ways(words, static_cast<std::int64_t>(offset - start), read, *held);
  finding.hint = fmt::format("upload an array of cl_{} (in NumPy, astype(np.{})), or declare {}.", info_of(read).type,
                             info_of(read).numpy_type, info_of(*held).type);
  return finding;
}

}  // namespace clsan::host_data
