#pragma once

#include <vector>

#include "compiler/tool/analysis/effects.h"

namespace clsan::compiler {

/// The integer variables whose values explain an access: those that it names, and then those from which they were
/// made, where neither ever changes. `function` is what the whole function does. Each name comes once.
std::vector<const clang::VarDecl*> index_variables(const clang::Expr& access, const Effects& function);

}  // namespace clsan::compiler
