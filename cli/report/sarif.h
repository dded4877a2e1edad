#pragma once

#include <optional>
#include <string>

#include "cli/report/merged_report.h"
#include "cli/report/source_tree.h"

namespace clsan::cli::merge {

/// SARIF 2.1.0, with a rule for each kind and a result for each finding, within the limits of GitHub's code scanning.
std::string to_sarif(const MergedReport& merged, SourceTree& tree);

/// A sentence about the findings that are too many for it, if there are any.
std::optional<std::string> omitted_from_sarif(const MergedReport& merged);

}  // namespace clsan::cli::merge
