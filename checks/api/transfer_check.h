#pragma once

#include "shadow/command.h"

namespace clsan::api {

/// Reports the first region of the command that leaves its memory, and gives the error for it.
cl_int refuse_out_of_bounds(const shadow::Command& command);

}  // namespace clsan::api
