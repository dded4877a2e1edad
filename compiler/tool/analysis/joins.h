#pragma once

#include "compiler/tool/analysis/jumps.h"
#include "compiler/tool/analysis/module_summary.h"

namespace clsan::compiler {

/// Where all the paths that follow a barrier must become one before they go on.
///
/// PoCL copies the rest of a kernel for each edge that leads from behind a barrier to code that can also be reached
/// without it, and sends a whole group into the copy that its first work-item takes. Checks add such edges to kernels
/// that had none. The jumps in `voted` are left as they are.
Delays find_funnels(const clang::FunctionDecl& function, const Survey& survey, const Delays& voted);

}  // namespace clsan::compiler
