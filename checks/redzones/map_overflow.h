#pragma once

#include <vector>

#include "report/finding.h"
#include "shadow/memory.h"

namespace clsan::redzones {

struct HostRegion {
  size_t offset = 0;
  size_t size = 0;
  report::Stack mapped_at;
  report::Stack found_at;
};

/// One finding for each side of the region on which the host wrote. ZoneChanges count from the region's start.
std::vector<report::Finding> map_overflow(const shadow::Memory& memory, const HostRegion& region,
                                          const shadow::ZoneChanges& changes);

}  // namespace clsan::redzones
