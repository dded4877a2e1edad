#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Runs clsan-replay under the layer, or writes a C program. Throws Failure, capture::Error or config::Error.
Ending execute(const ReplayCapture& request);

}  // namespace clsan::cli
