#pragma once

#include <memory>
#include <vector>

#include "report/finding.h"
#include "shadow/object.h"

namespace clsan::api {

/// One finding for each place that created objects which the program still holds.
std::vector<report::Finding> leaks(const std::vector<std::shared_ptr<shadow::Object>>& live);

}  // namespace clsan::api
