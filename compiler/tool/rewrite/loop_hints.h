#pragma once

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Keeps the `#pragma unroll` before a loop, in a form that every driver knows, where a twin gains from it.
/// `checks` is how many it has inside.
void rewrite_loop_hint(FunctionContext& function, const clang::Stmt& loop, std::uint64_t checks);

}  // namespace clsan::compiler
