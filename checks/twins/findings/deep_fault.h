#pragma once

#include <span>

#include "checks/twins/log.h"
#include "report/finding.h"

/// What only deep twins find.
namespace clsan::twins {

report::Finding data_race(const FaultRecord& access);
report::Finding uninit_read(const FaultRecord& access);
report::Finding barrier_divergence(const FaultRecord& access);

/// Whether the access is no fault after all, or only repeats or follows from another among `all`.
bool is_secondary(const FaultRecord& access, std::span<const FaultRecord> all);

}  // namespace clsan::twins
