#pragma once

#include "cli/report/merged_report.h"
#include "cli/report/source_tree.h"

namespace clsan::cli::merge {

/// Sets each finding's `call`. It is the innermost line of the project's own that is not in a shared helper.
void choose_calls(MergedReport& merged, const SourceTree& tree);

/// The stack of the call that went wrong, or null if the finding has no stack.
const report::Backtrace* guilty_backtrace(const LoggedFinding& logged);

/// The file and line at which a CI service should show a located finding. The file is always set, and is given from
/// the root if it lies under it.
report::Excerpt place_to_show(const MergedFinding& folded, SourceTree& tree);

/// The place in such a form, unless its file is a nameless source or is unknown.
std::optional<report::Excerpt> place_in_file(report::Excerpt place, const SourceTree& tree);

}  // namespace clsan::cli::merge
