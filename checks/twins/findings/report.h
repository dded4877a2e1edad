#pragma once

#include <vector>

#include "checks/twins/findings/record.h"

namespace clsan::twins {

/// Submits a finding for each record that no other explains, in the order of launches and lines.
void report_faults(std::vector<FaultRecord> records);

}  // namespace clsan::twins
