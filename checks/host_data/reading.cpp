#include "checks/host_data/reading.h"

#include <algorithm>

namespace clsan::host_data {
namespace {

bool has_next_element_nearby(const compiler::Access& access, const bounds::Binding& binding,
                             const bounds::Witness& first) {
  for (size_t axis = 0; axis < binding.geometry.dimensions; ++axis) {
    // Indices may run against the work-items.
    for (const std::int64_t step : {1, -1}) {
      bounds::Item neighbour = first.item;
      neighbour.at(axis) += step;
      if (neighbour.at(axis) >= binding.geometry.global.at(axis)) continue;
      const auto offset = bounds::evaluate(*access.offset, binding.inputs(), neighbour);
      if (offset == first.offset + static_cast<std::int64_t>(access.size)) return true;
    }
  }
  return false;
}

bool has_integer_argument(const shadow::Kernel& kernel, std::int64_t wanted) {
  for (size_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const auto& number = kernel.signature->parameters[index].number;
    const shadow::Argument& argument = kernel.arguments->list[index];
    if (argument.kind != shadow::Argument::Kind::value || !number || number->of == shadow::Number::Class::floating)
      continue;
    std::int64_t value = 0;
    argument.bytes.copy(reinterpret_cast<char*>(&value), number->lane_size);
    if (value == wanted) return true;
  }
  return false;
}

}  // namespace

bool computes_with_floating(const shadow::Parameter& parameter) {
  const auto& number = parameter.number;
  return parameter.facts->used_as_floating && !parameter.facts->is_recast && number &&
         number->of == shadow::Number::Class::floating && number->lane_size >= sizeof(float);
}

bool reads_ints(const shadow::Parameter& parameter) {
  const auto& number = parameter.number;
  return parameter.facts->may_read && !parameter.facts->is_recast && number &&
         number->of != shadow::Number::Class::floating && number->size() == sizeof(cl_int) && number->lanes == 1;
}

bool is_shared_with_another_type(const bounds::Binding& binding) {
  const auto& parameters = binding.kernel.signature->parameters;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const bool same_memory = binding.kernel.arguments->list[index].memory() == binding.memory();
    if (same_memory && parameters[index].type != binding.parameter().type) return true;
  }
  return false;
}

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

bool skips_reads(const bounds::Binding& binding) {
  const auto is_false = [&](const compiler::Formula& guard) {
    return bounds::evaluate(guard, binding.inputs(), {}) == 0;
  };
  const auto is_skipped = [&](const compiler::Access& access) {
    return std::ranges::any_of(access.guards, is_false) && !bounds::any_witness(access, binding.inputs());
  };
  const auto& accesses = binding.facts().accesses;
  return std::ranges::any_of(accesses, &compiler::Access::reads) &&
         std::ranges::all_of(accesses, [&](const auto& access) { return !access.reads || is_skipped(access); });
}

std::optional<bounds::Bounds> dense_read(const bounds::Binding& binding) {
  for (const compiler::Access& access : binding.facts().accesses) {
    if (!access.reads) break;
    const auto reach = bounds::reach_of(access, binding.inputs());
    if (!reach || !binding.bounds().hold(reach->lowest.offset, access.size)) continue;
    if (!has_next_element_nearby(access, binding, reach->lowest)) continue;
    const auto size = static_cast<std::int64_t>(access.size);
    return bounds::Bounds{reach->lowest.offset, std::min(reach->highest.offset, binding.bounds().end - size) + size};
  }
  return std::nullopt;
}

std::int64_t known_end(const bounds::Binding& binding) {
  std::int64_t end = 0;
  for (const compiler::Access& access : binding.facts().accesses) {
    if (const auto reach = bounds::reach_of(access, binding.inputs()))
      end =
          std::max(end, std::min(reach->highest.offset, binding.bounds().end) + static_cast<std::int64_t>(access.size));
  }
  return end;
}

bool counts_longs(const bounds::Binding& binding) {
  const std::int64_t bytes = binding.bounds().end;
  const std::int64_t longs = bytes / 8;
  if (bytes % 8 != 0 || !dense_read(binding) || has_integer_argument(binding.kernel, 2 * longs)) return false;
  const std::int64_t end = known_end(binding);
  if (end > bytes / 2) return false;
  if (end == bytes / 2) return !has_integer_argument(binding.kernel, bytes);
  if (binding.kernel.signature->lists_all_accesses) return false;
  // Of a loop, only the first round is known. A table of offsets has one entry more than its count.
  return has_integer_argument(binding.kernel, longs) || has_integer_argument(binding.kernel, longs - 1);
}

}  // namespace clsan::host_data
