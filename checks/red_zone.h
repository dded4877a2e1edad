#pragma once

#include <vector>

#include "launch/launch.h"
#include "report/finding.h"

namespace clsan::checks {

/// One finding for each damaged zone: oob-write for a kernel's doing, map-overflow for the host's.
std::vector<report::Finding> red_zone_damage(const launch::Damage& damage);

}  // namespace clsan::checks
