#include "checks/footprint.h"

#include <algorithm>

#include "checks/witness.h"

namespace clsan::checks {
namespace {

using compiler::Access;

/// Beyond any memory, and small enough for sums not to overflow.
constexpr std::int64_t kFar = std::int64_t{1} << 60;

Inputs inputs_of(const Use& use) { return {use.command->arguments->list, use.command->geometry}; }

/// An access outside its argument is another fault.
std::optional<Span> inside(const Use& use, std::int64_t first, std::int64_t last, const Touch& touch) {
  const auto size = static_cast<std::int64_t>(touch.access->size);
  // Of the bytes up to the end of its last lane, the others need not be touched.
  const std::int64_t skipped = touch.access->lanes ? size - 1 : 0;
  const Span span{std::max(use.base + std::clamp(first, -kFar, kFar) + skipped, use.extent.begin),
                  std::min(use.base + std::clamp(last, -kFar, kFar) + size, use.extent.end)};
  return span.begin < span.end ? std::optional{span} : std::nullopt;
}

void add_access(const Use& use, const Access& access, Footprint& footprint) {
  Touch touch{.writes = access.writes, .access = &access};
  footprint.uses_atomics |= access.is_atomic;
  if (!is_regular(use.command->geometry)) return;
  const bool has_unknown_lane = access.lanes == 0;
  if (const auto reach = has_unknown_lane ? std::nullopt : reach_of(access, inputs_of(use))) {
    touch.hull = inside(use, reach->lowest.offset, reach->highest.offset, touch);
    if (!touch.hull) return;
  } else if (!any_witness(access, inputs_of(use))) {
    return;
  }
  footprint.touches.push_back(touch);
}

std::optional<Span> next_row(const Use& use, std::int64_t position) {
  if (position >= use.extent.end) return std::nullopt;
  if (is_solid(use)) return use.extent;
  const auto& [origin, region, row_pitch, slice_pitch] = use.rectangle;
  const auto from = static_cast<size_t>(std::max(position, use.extent.begin) - use.extent.begin);
  size_t slice = from / slice_pitch;
  size_t row = from % slice_pitch / row_pitch;
  if (from % slice_pitch % row_pitch >= region[0]) ++row;
  if (row >= region[1]) {
    ++slice;
    row = 0;
  }
  if (slice >= region[2]) return std::nullopt;
  const std::int64_t begin = use.extent.begin + static_cast<std::int64_t>(slice * slice_pitch + row * row_pitch);
  return Span{begin, begin + static_cast<std::int64_t>(region[0])};
}

}  // namespace

Footprint footprint_of(const Use& use) {
  if (!use.is_launch()) return {.touches = {{.writes = use.writes, .hull = use.extent}}};
  Footprint footprint;
  bool reads_are_listed = false;
  bool writes_are_listed = false;
  if (const compiler::ParameterFacts* facts = use.command->signature->parameters[use.argument].facts) {
    for (const Access& access : facts->accesses) {
      reads_are_listed |= access.reads;
      writes_are_listed |= access.writes;
      add_access(use, access, footprint);
    }
  }
  // Where accesses are listed and none runs, the arguments have most likely switched them off.
  if (use.writes && !writes_are_listed) footprint.touches.push_back({.writes = true, .is_certain = false});
  if (use.reads && !reads_are_listed) footprint.touches.push_back({.is_certain = false});
  return footprint;
}

std::optional<Span> next_touched(const Use& use, const Touch& touch, std::int64_t position) {
  if (!use.is_launch()) return next_row(use, position);
  const auto witness = witness_outside(*touch.access, inputs_of(use), {-kFar, position - use.base});
  const auto span = witness ? inside(use, witness->offset, witness->offset, touch) : std::nullopt;
  return span && span->end > position ? span : std::nullopt;
}

}  // namespace clsan::checks
