#include "shadow/overrun_hints.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::shadow {
namespace {

using Signed = std::int64_t;

constexpr Signed kTwoToThe32 = Signed{1} << 32;
constexpr Signed kNearWrap = Signed{1} << 24;

std::string hint_before_start(const Overrun& overrun) {
  if (overrun.element == 0) return fmt::format("an index is negative, down to byte {}.", overrun.first);
  const Signed index = floor_div(overrun.first, overrun.element);
  if (index < -kNearWrap && index >= -kTwoToThe32 / 2) {
    return fmt::format("element {} is what {} becomes in an int. Work out the index in size_t or long.", index,
                       index + kTwoToThe32);
  }
  return fmt::format("an index is negative, down to element {}. Check what the first work-items subtract from theirs.",
                     index);
}

std::string hint_past_end(const Overrun& overrun, const Geometry& geometry) {
  const auto items = static_cast<Signed>(geometry.work_items());
  if (overrun.element == 0) {
    return fmt::format("the global size is {} and the buffer has {}. Compare the largest index with its size.", items,
                       counted(overrun.size, "byte"));
  }
  const Signed room = overrun.size / overrun.element;
  const Signed needed = overrun.last / overrun.element + 1;
  const std::string has_room = fmt::format("room for {}", counted(room, overrun.type));
  const auto stops_at = [&](Signed count) { return needed == count || (overrun.may_go_on && needed < count); };
  if (const Signed index = needed - 1; index < kTwoToThe32 && index > kTwoToThe32 - kNearWrap) {
    return fmt::format("element {} is -{} as a uint. An unsigned index went below zero.", index, kTwoToThe32 - index);
  }
  if (overrun.element > 1 && needed == overrun.size && overrun.is_declared) {
    return fmt::format("the index runs up to the size in bytes, {}, and there is {}. Is the bound a sizeof?",
                       overrun.size, has_room);
  }
  if (overrun.element > 1 && !overrun.is_declared &&
      (needed == overrun.size || (items == overrun.size && stops_at(items)))) {
    return fmt::format(
        "the size, {0}, looks like a count of elements: that many bytes are {1}. Allocate {0} x {2} = {3} bytes.",
        overrun.size, has_room, overrun.element, overrun.size * overrun.element);
  }
  if (overrun.type.ends_with('3') && overrun.size == needed * (overrun.element / 4 * 3)) {
    return fmt::format(
        "{} takes {} bytes, and this buffer is {} x {}. Pad each element to four lanes, or use vload3 and vstore3.",
        overrun.type, overrun.element, needed, overrun.size / needed);
  }
  if (items > room && stops_at(items) && !overrun.is_declared) {
    return fmt::format("the global size is {}, and there is {}. Make the last {} return early, or allocate {} bytes.",
                       items, has_room, counted(items - room, "work-item"), items * overrun.element);
  }
  if (needed == room + 1) {
    return fmt::format(
        "there is {}, and element {} is one past the end. Look for <= in place of <, or an index plus one.", has_room,
        room);
  }
  return fmt::format("the global size is {}, and there is {}, but the kernel used element {}. That takes {} bytes.",
                     items, has_room, needed - 1, needed * overrun.element);
}

}  // namespace

Signed floor_div(Signed value, Signed divisor) { return value / divisor - (value % divisor < 0 ? 1 : 0); }

std::string overrun_hint(const Overrun& overrun, const Geometry& geometry) {
  return overrun.first < 0 ? hint_before_start(overrun) : hint_past_end(overrun, geometry);
}

}  // namespace clsan::shadow
