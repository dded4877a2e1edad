#include "checks/twins/findings/aliases.h"

#include <algorithm>

namespace clsan::twins {
namespace {

/// The bytes of a buffer or an SVM allocation that an argument stands for.
struct Footprint {
  [[nodiscard]] bool meets(const Footprint& other) const {
    return whole && whole == other.whole && span.meets(other.span);
  }

  const shadow::Memory* whole = nullptr;  ///< Null for any other object.
  shadow::Span span;
  std::int64_t pointee = 0;  ///< An SVM pointer may point into the middle.
};

Footprint footprint_of(const shadow::Launch& launch, std::uint32_t object) {
  if (object >= launch.arguments->list.size()) return {};
  const shadow::Argument& argument = launch.arguments->list[object];
  if (!argument.memory()) return {};
  const auto origin = static_cast<std::int64_t>(argument.memory()->origin);
  return {.whole = &argument.memory()->whole(),
          .span = {origin + argument.usable().begin, origin + argument.usable().end},
          .pointee = origin + static_cast<std::int64_t>(argument.offset)};
}

}  // namespace

std::vector<std::uint32_t> aliases_at(const FaultRecord& race) {
  const shadow::Launch& launch = *race.launch;
  const Footprint own = footprint_of(launch, race.object);
  const std::int64_t at = own.span.begin + race.offset;
  const Footprint byte{.whole = own.whole, .span = {at, at + 1}};
  std::vector<std::uint32_t> aliases;
  for (std::uint32_t index = 0; index < launch.arguments->list.size(); ++index) {
    const Footprint other = footprint_of(launch, index);
    if (index != race.object && other.meets(byte) && other.pointee <= at) aliases.push_back(index);
  }
  std::ranges::stable_sort(aliases, {}, [&](std::uint32_t index) { return at - footprint_of(launch, index).pointee; });
  return aliases;
}

void attribute_to_writer(FaultRecord& race) {
  const shadow::Launch& launch = *race.launch;
  const auto may_write = [&](std::uint32_t index) { return launch.signature->parameters.at(index).may_write; };
  const std::vector<std::uint32_t> aliases = aliases_at(race);
  const auto writer = std::ranges::find_if(aliases, may_write);
  if (writer == aliases.end() || may_write(race.object)) return;
  race.offset += footprint_of(launch, race.object).span.begin - footprint_of(launch, *writer).span.begin;
  race.object = *writer;
}

bool are_in_same_memory(const FaultRecord& one, const FaultRecord& other) {
  return one.object == other.object ||
         footprint_of(*one.launch, one.object).meets(footprint_of(*other.launch, other.object));
}

}  // namespace clsan::twins
