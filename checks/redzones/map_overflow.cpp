#include "checks/redzones/map_overflow.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::redzones {

std::vector<report::Finding> map_overflow(const shadow::Memory& memory, const HostRegion& region,
                                          const shadow::ZoneChanges& changes) {
  const std::string whole = fmt::format("the {} of {}", shadow::noun_for(memory), counted(memory.size, "byte"));
  const std::string where =
      region.size == memory.size
          ? whole
          : fmt::format("a mapped region of {} at offset {} in {}", counted(region.size, "byte"), region.offset, whole);
  std::vector<report::Finding> findings;
  for (const bool before : {true, false}) {
    const shadow::ChangedBytes& changed = before ? changes.before : changes.after;
    if (changed.count == 0) continue;
    findings.push_back({
        .kind = report::Kind::map_overflow,
        .message = fmt::format("The host wrote {} of {}.", shadow::byte_range(changed.first, changed.last), where),
        .details = {fmt::format("{} changed {} it: {}", counted(changed.count, "byte"), before ? "before" : "after",
                                shadow::bytes_of(changed))},
        .hint = before ? "the pointer leads to the first mapped byte, and nothing before it may be touched."
                       : fmt::format(
                             "the host needs {} bytes from the pointer and has {}. Check its element type and count.",
                             changed.last + 1, region.size),
        .buffer_size = memory.size,
        .offset = static_cast<std::int64_t>(region.offset) + (before ? changed.last : changed.first),
        .stacks = {shadow::creation_of(memory), {"mapped at", region.mapped_at}, {"noticed at", region.found_at}},
        .variant = before ? "before" : "after",
    });
  }
  return findings;
}

}  // namespace clsan::redzones
