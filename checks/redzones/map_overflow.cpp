#include "checks/redzones/map_overflow.h"

#include <fmt/format.h>

#include "shadow/describe.h"

namespace clsan::checks {

std::vector<report::Finding> map_overflow(const shadow::Memory& memory, const HostRegion& region,
                                          const shadow::Hits& hits) {
  const std::string whole = fmt::format("the {} of {}", noun_for(memory), counted(memory.size, "byte"));
  const std::string where =
      region.size == memory.size
          ? whole
          : fmt::format("a mapped region of {} at offset {} in {}", counted(region.size, "byte"), region.offset, whole);
  std::vector<report::Finding> findings;
  for (const bool before : {true, false}) {
    const shadow::Hit& hit = before ? hits.before : hits.after;
    if (hit.changed == 0) continue;
    findings.push_back({
        .kind = report::Kind::map_overflow,
        .message = fmt::format("The host wrote {} of {}.", byte_range(hit.first, hit.last), where),
        .details = {fmt::format("{} changed {} it: {}", counted(hit.changed, "byte"), before ? "before" : "after",
                                bytes_of(hit))},
        .hint = before ? "the pointer leads to the first mapped byte, and nothing before it may be touched."
                       : fmt::format(
                             "the host needs {} bytes from the pointer and has {}. Check its element type and count.",
                             hit.last + 1, region.size),
        .buffer_size = memory.size,
        .offset = static_cast<std::int64_t>(region.offset) + (before ? hit.last : hit.first),
        .stacks = {creation_of(memory), {"mapped at", region.mapped_at}, {"noticed at", region.found_at}},
        .variant = before ? "before" : "after",
    });
  }
  return findings;
}

}  // namespace clsan::checks
