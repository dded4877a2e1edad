#pragma once

#include "compiler/tool/rewrite/summary.h"

namespace clsan::compiler {

/// Looks in a function's body for locks, flags and counters by which work-items order their own accesses.
void find_synchronisation(const clang::FunctionDecl& function, Traits& traits);

}  // namespace clsan::compiler
