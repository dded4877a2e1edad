#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/finding.h"
#include "shadow/launch.h"

namespace clsan::launch {

struct Fault {
  std::string symptom;  ///< Such as "clFinish gave CL_INVALID_COMMAND_QUEUE (-36)".
  std::optional<std::uintptr_t> address;
  report::Stack noticed_at;
};

/// `suspects` are the launches that may have been running, at least one.
report::Finding device_fault(const Fault& fault, const std::vector<shadow::LaunchRange>& suspects);

}  // namespace clsan::launch
