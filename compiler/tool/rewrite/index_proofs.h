#pragma once

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Whether the element's index is sure to lie in its array, as the function's Ranges show. The answer is noted in the
/// function's summary.
bool prove_index(FunctionContext& function, const clang::ArraySubscriptExpr& element);

/// The same for a whole lvalue: it is a part of a variable, and each index on the way there is proven.
bool prove_in_bounds(FunctionContext& function, const clang::Expr* lvalue);

}  // namespace clsan::compiler
