#pragma once

#include "shadow/command.h"

namespace clsan::api {

/// Reports the current call's use of a pointer into SVM or USM that is certainly freed, and gives the error for it.
cl_int refuse_if_freed(const void* pointer);

/// Reports the first region of the command that leaves its memory or lies in freed memory, and gives the error for it.
cl_int refuse_out_of_bounds(const shadow::Command& command);

}  // namespace clsan::api
