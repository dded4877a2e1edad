#pragma once

#include "capture/format/capture.h"

namespace clsan::capture {

/// Source to put ahead of each unit, which moves the results of the inexact built-in functions by about so many ulps.
/// It is empty if the program mentions none, or is SPIR-V.
std::string skewed_functions(const Program& program, std::int64_t ulps);

}  // namespace clsan::capture
