#pragma once

#include <string>

#include "report/finding.h"

/// What the options kernels and exclude-kernels leave out.
namespace clsan::report {

bool is_excluded(const std::string& kernel);

/// Whether the finding comes of checking an excluded kernel.
bool is_excluded(const Finding& finding);

}  // namespace clsan::report
