#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Runs the program under the layer. Throws Failure or config::Error.
Ending execute(const RunProgram& request);

}  // namespace clsan::cli
