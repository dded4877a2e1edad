#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Examines the installation, the loader and each mode on each device. Throws Failure.
Ending execute(const Diagnose& request);

}  // namespace clsan::cli
