#pragma once

#include "cli/child.h"
#include "cli/command_line.h"

namespace clsan::cli {

/// Merges the logs into one report on standard output. Throws Failure.
Ending execute(const ReportLogs& request);

}  // namespace clsan::cli
