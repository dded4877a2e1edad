#include "compiler/tool/frontend/cxx_subset.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// C makes an int of these, and C++ keeps the narrower type.
bool is_widened_only_in_c(const clang::ASTContext& context, const clang::Expr* expression) {
  expression = expression->IgnoreParenImpCasts();
  const auto* choice = dyn_cast<clang::ConditionalOperator>(expression);
  if (!choice) return isa<clang::CharacterLiteral>(expression);
  const auto is_narrow = [&](const clang::Expr* arm) {
    return context.isPromotableIntegerType(arm->IgnoreParenImpCasts()->getType()) || is_widened_only_in_c(context, arm);
  };
  return is_narrow(choice->getTrueExpr()) && is_narrow(choice->getFalseExpr());
}

void refuse(const clang::ASTContext& context, clang::SourceLocation at) {
  clang::DiagnosticsEngine& diagnostics = context.getDiagnostics();
  diagnostics.Report(at,
                     diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error, "this means something else in C"));
}

void check(const clang::ASTContext& context, const clang::Stmt* node) {
  if (!node) return;
  if (const auto* size = dyn_cast<clang::UnaryExprOrTypeTraitExpr>(node); size && !size->isArgumentType()) {
    const clang::Expr* operand = size->getArgumentExpr();
    if (operand->isKnownToHaveBooleanValue() || is_widened_only_in_c(context, operand)) {
      refuse(context, operand->getExprLoc());
    }
  }
  // C++ spreads true as -1.
  if (const auto* cast = dyn_cast<clang::CastExpr>(node);
      cast && cast->getCastKind() == clang::CK_VectorSplat &&
      cast->getSubExpr()->IgnoreParenImpCasts()->isKnownToHaveBooleanValue()) {
    refuse(context, cast->getExprLoc());
  }
  const auto* call = dyn_cast<clang::CallExpr>(node);
  if (call && call->getDirectCallee() && call->getDirectCallee()->hasAttr<clang::OverloadableAttr>()) {
    for (const clang::Expr* argument : call->arguments()) {
      if (is_widened_only_in_c(context, argument)) refuse(context, argument->getExprLoc());
    }
  }
  for (const clang::Stmt* child : node->children()) check(context, child);
}

}  // namespace

void refuse_what_differs_in_cxx(const Frontend& frontend) {
  const clang::ASTContext& context = frontend.context();
  for (const clang::Decl* declaration : context.getTranslationUnitDecl()->decls()) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) check(context, variable->getInit());
  }
  for (const clang::FunctionDecl* function : frontend.functions()) check(context, function->getBody());
  for (const clang::Type* type : context.getTypes()) {
    const clang::RecordDecl* record = isa<clang::RecordType>(type) ? type->getAsRecordDecl() : nullptr;
    if (record && record->isCompleteDefinition() && record->field_empty()) refuse(context, record->getLocation());
  }
}

}  // namespace clsan::compiler
