#pragma once

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Whether the pass `compact` makes all the checks of the access, so that `bounds` and `shadow` are to make none.
bool has_compact_guard(const FunctionContext& function, const GuardedAccess& access);

}  // namespace clsan::compiler
