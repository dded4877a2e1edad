#pragma once

#include <vector>

#include "report/finding.h"
#include "shadow/launch.h"

namespace clsan::redzones {

/// What a scan found in one pair of red zones.
struct Corruption {
  shadow::LaunchRange run;  ///< Empty when it was the host.
  report::Stack host_stack;
  std::shared_ptr<const shadow::Memory> memory;
  std::vector<std::uint32_t> arguments;
  std::vector<std::shared_ptr<const shadow::Launch>> concurrent;
  shadow::ZoneChanges changes;
  size_t zone_width = 0;
};

/// One finding for each corrupted zone: oob-write for a kernel's doing, map-overflow for the host's.
std::vector<report::Finding> red_zone_corruption(const Corruption& corruption);

/// Submits those findings, unless an excluded kernel may have been the writer.
void report_corruption(const Corruption& corruption);

}  // namespace clsan::redzones
