#pragma once

#include <string>

#include "cli/report/merged_report.h"
#include "cli/report/source_tree.h"

namespace clsan::cli::merge {

/// SARIF 2.1.0, with a rule for each kind and a result for each finding.
std::string to_sarif(const MergedReport& merged, SourceTree& tree);

}  // namespace clsan::cli::merge
