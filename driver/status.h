#pragma once

#include <CL/cl.h>

#include <string>

namespace clsan {

/// Such as "CL_INVALID_COMMAND_QUEUE (-36)".
std::string status_name(cl_int status);

}  // namespace clsan
