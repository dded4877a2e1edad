#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Runs the source checks on each file. Throws Failure.
Ending execute(const CheckSources& request);

}  // namespace clsan::cli
