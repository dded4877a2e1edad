#pragma once

#include <memory>

#include "shadow/check.h"

namespace clsan::source {

/// Reports where a launch that is about to be enqueued disagrees with its kernel's source.
std::unique_ptr<shadow::Check> make_check();

}  // namespace clsan::source
