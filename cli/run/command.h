#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Runs the program under the layer. Throws Failure or config::Error.
Ending execute(const RunProgram& request);

/// Prepares the logs as for a run, and prints the environment that the program would get, with a zero byte after each
/// variable. It replaces no loader, as a running process has no use for that. Throws Failure or config::Error.
Ending execute(const PrintEnvironment& request);

}  // namespace clsan::cli
