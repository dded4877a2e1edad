#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "report/finding.h"
#include "shadow/object.h"

namespace clsan::api {

/// One finding for each place that created objects which the program still holds, unless a language's runtime may
/// just be keeping them until exit. `launches` is how many the process has made.
std::vector<report::Finding> leaks(const std::vector<std::shared_ptr<shadow::Object>>& live, std::uint64_t launches);

/// For a run that ended badly, where it is normal to hold objects: only the places whose objects piled up until the
/// end. `ending` completes "the program ...".
std::vector<report::Finding> growing_leaks(std::vector<std::shared_ptr<shadow::Object>> live, std::uint64_t launches,
                                           std::string_view ending);

}  // namespace clsan::api
