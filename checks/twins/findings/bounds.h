#pragma once

#include "checks/twins/log.h"
#include "report/finding.h"

namespace clsan::twins {

/// oob-read, oob-write, misaligned-access, readonly-write and writeonly-read, as a twin saw them. It passes what only
/// deep twins find on to deep_fault.h.
report::Finding bad_access(const FaultRecord& access);

}  // namespace clsan::twins
