#pragma once

#include <span>

#include "checks/twins/findings/record.h"

namespace clsan::twins {

/// Whether a deep twin's record is no fault after all, or only repeats or follows from another among `all`.
bool is_secondary(const FaultRecord& access, std::span<const FaultRecord> all);

}  // namespace clsan::twins
