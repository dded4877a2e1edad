#pragma once

#include <memory>

#include "shadow/check.h"

namespace clsan::redzones {

/// Reports what the host wrote around a mapped region, and keeps the mirrors of partial maps in step with commands.
std::unique_ptr<shadow::Check> make_map_check();

}  // namespace clsan::redzones
