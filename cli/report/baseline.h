#pragma once

#include "cli/report/merged_report.h"

namespace clsan::cli::merge {

/// Sets `is_known` in the findings that the baseline has too, and `merged.baseline`.
void compare_with_baseline(MergedReport& merged, const MergedReport& baseline);

}  // namespace clsan::cli::merge
