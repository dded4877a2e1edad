#pragma once

#include <string>

#include "cli/report/merged_report.h"
#include "cli/report/source_tree.h"

namespace clsan::cli::merge {

/// JUnit XML, with a test case for each scope, for each finding outside all scopes, and for the summary.
std::string to_junit(const MergedReport& merged, SourceTree& tree, bool strict);

}  // namespace clsan::cli::merge
