#pragma once

#include "compiler/tool/frontend/clang.h"

namespace clsan::compiler {

/// The lvalues whose poison is sure to go into that of a condition, as `x` and `limit` do in `fabs(x) > limit`. What
/// the condition chooses to do with them can neither hide their poison nor bring it to light.
class TestedValues {
 public:
  TestedValues() = default;
  /// `choice` is the `if`, the operator or the call of `select` that has the condition.
  TestedValues(const clang::Expr& condition, const clang::Stmt& choice, const clang::ASTContext& context);

  /// Whether the expression, wherever it stands in the choice, names one of them.
  [[nodiscard]] bool include(const clang::Expr& lvalue) const;

 private:
  void add(const clang::Expr& value);

  const clang::ASTContext* context_ = nullptr;
  bool is_pure_ = false;  ///< The choice has no side effects.
  llvm::SmallVector<const clang::Expr*, 2> lvalues_;
};

}  // namespace clsan::compiler
