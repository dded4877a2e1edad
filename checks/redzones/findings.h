#pragma once

#include <vector>

#include "report/finding.h"
#include "shadow/launch.h"

namespace clsan::redzones {

/// One finding for each damaged zone: oob-write for a kernel's doing, map-overflow for the host's.
std::vector<report::Finding> red_zone_corruption(const shadow::Corruption& corruption);

}  // namespace clsan::redzones
