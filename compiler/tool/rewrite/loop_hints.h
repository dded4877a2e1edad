#pragma once

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Keeps the `#pragma unroll` before a loop, in a form that every driver knows, where a twin gains from it.
void rewrite_loop_hint(FunctionContext& function, const clang::Stmt& loop);

}  // namespace clsan::compiler
