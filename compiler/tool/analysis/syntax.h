#pragma once

#include "compiler/tool/frontend/clang.h"

/// Small questions about the syntax tree.
namespace clsan::compiler {

/// Visits a statement and all below it, apart from the operands of sizeof and its kin.
template <class Visit>
void for_each_node(const clang::Stmt* node, const Visit& visit) {
  if (!node || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(node)) return;
  visit(*node);
  for (const clang::Stmt* child : node->children()) for_each_node(child, visit);
}

/// The variable that the expression names or reads, if it does no more than that. The expression may be null.
inline const clang::VarDecl* named_variable(const clang::Expr* expression) {
  const auto* name = expression ? llvm::dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts()) : nullptr;
  return name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
}

/// The definition of the function called, if this unit has it and no other can replace it.
inline const clang::FunctionDecl* called_helper(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee && !callee->isWeak() ? callee->getDefinition() : nullptr;
}

inline bool is_kernel(const clang::FunctionDecl& function) { return function.hasAttr<clang::OpenCLKernelAttr>(); }

}  // namespace clsan::compiler
