#pragma once

#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// A source in C++ for OpenCL is read, and its twin built, as OpenCL C. Most of what only C++ has is then an error.
/// This makes an error of what both languages accept with different meanings, such as sizeof('a').
void refuse_what_differs_in_cxx(const Frontend& frontend);

}  // namespace clsan::compiler
