#pragma once

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Rewrites the function's body in its unit's tokens, and fills in its prologue and its summary.
void rewrite_function(FunctionContext& function);

/// Passes a helper the context, and the bounds of each argument that has some.
void add_hidden_arguments(TokenStream& tokens, const clang::CallExpr& call, const Code& context,
                          llvm::function_ref<Code(const clang::Expr*)> bounds_of);

}  // namespace clsan::compiler
