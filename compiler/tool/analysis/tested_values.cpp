// The operators that this looks through are those for which passes/poison_values.cpp keeps all of an operand's poison.

#include "compiler/tool/analysis/tested_values.h"

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;

/// Whether it is a private variable, or a part of one that no assignment can make it stop naming.
bool names_fixed_place(const clang::Expr* lvalue, const clang::ASTContext& context) {
  const AccessStep step = last_step_of(lvalue, context);
  if (!step.base) return named_variable(lvalue) && is_private_variable(*named_variable(lvalue));
  if (step.index && !step.index->isIntegerConstantExpr(context)) return false;
  if (!step.base_is_pointer) return names_fixed_place(step.base, context);
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue->IgnoreParens());
  return element && array_of(*element) && names_fixed_place(array_of(*element), context);
}

bool widens(const clang::CastExpr& cast, const clang::ASTContext& context) {
  if (cast.getCastKind() == clang::CK_IntegralCast)
    return size_of(cast.getType(), context) >= size_of(cast.getSubExpr()->getType(), context);
  return llvm::is_contained({clang::CK_FloatingCast, clang::CK_IntegralToFloating, clang::CK_VectorSplat},
                            cast.getCastKind());
}

bool keeps_both_operands(const clang::BinaryOperator& operation, const clang::ASTContext& context) {
  if (operation.isComparisonOp()) return true;
  return operation.getType()->hasFloatingRepresentation() &&
         (operation.isMultiplicativeOp() ||
          (operation.isAdditiveOp() && !are_alike(operation.getLHS(), operation.getRHS(), context)));
}

}  // namespace

TestedValues::TestedValues(const clang::Expr& condition, const clang::Stmt& choice, const clang::ASTContext& context)
    : context_(&context) {
  const auto* expression = dyn_cast<clang::Expr>(&choice);
  is_pure_ = expression && !expression->HasSideEffects(context);
  if (is_pure_ || !condition.HasSideEffects(context)) add(condition);
}

bool TestedValues::include(const clang::Expr& lvalue) const {
  return llvm::any_of(lvalues_, [&](const clang::Expr* each) { return are_alike(each, &lvalue, *context_); });
}

void TestedValues::add(const clang::Expr& value) {
  const clang::Expr* part = value.IgnoreParens();
  if (const auto* cast = dyn_cast<clang::CastExpr>(part)) {
    const clang::Expr& operand = *cast->getSubExpr();
    if (widens(*cast, *context_)) return add(operand);
    if (cast->getCastKind() == clang::CK_LValueToRValue && !cast->getType()->isPointerType() &&
        (is_pure_ || names_fixed_place(&operand, *context_))) {
      lvalues_.push_back(&operand);
    }
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(part)) {
    if (unary->getOpcode() == clang::UO_Minus || unary->getOpcode() == clang::UO_LNot) add(*unary->getSubExpr());
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(part)) {
    const bool keeps_both = keeps_both_operands(*binary, *context_);
    if (keeps_both || (binary->isLogicalOp() && !binary->getType()->isVectorType())) add(*binary->getLHS());
    if (keeps_both) add(*binary->getRHS());
  } else if (const clang::CallExpr* call = as_call_of(Builtin::Kind::arithmetic, part)) {
    if (called_builtin(*call)->lanes != Builtin::Lanes::same) return;
    for (const clang::Expr* argument : call->arguments()) {
      if (!argument->getType()->isVectorType() || call->getType()->isVectorType()) add(*argument);
    }
  }
}

}  // namespace clsan::compiler
