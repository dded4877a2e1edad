#pragma once

#include <set>

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// The statements of a function that lie in a lull: after a barrier that fences local memory and before the next one,
/// with no write to local memory between the two. A read of local memory there cannot race.
std::set<const clang::Stmt*> find_lulls(const clang::FunctionDecl& function, bool starts_kernel);

}  // namespace clsan::compiler
