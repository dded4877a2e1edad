#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {

using llvm::dyn_cast;

void for_each_node(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit) {
  if (!statement) return;
  visit(statement);
  for (const clang::Stmt* child : statement->children()) for_each_node(child, visit);
}

void for_each_evaluated(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt&)> visit) {
  if (!statement || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  visit(*statement);
  for (const clang::Stmt* child : statement->children()) for_each_evaluated(child, visit);
}

const clang::VarDecl* named_variable(const clang::Expr* expression) {
  const auto* name = expression ? dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts()) : nullptr;
  return name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
}

std::vector<const clang::VarDecl*> variables_in(const clang::Expr* expression) {
  std::vector<const clang::VarDecl*> variables;
  for_each_evaluated(expression, [&](const clang::Stmt& node) {
    if (const clang::VarDecl* variable = named_variable(dyn_cast<clang::DeclRefExpr>(&node)))
      variables.push_back(variable);
  });
  return variables;
}

const clang::FunctionDecl* called_helper(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee && !callee->isWeak() ? callee->getDefinition() : nullptr;
}

bool is_kernel(const clang::FunctionDecl& function) { return function.hasAttr<clang::OpenCLKernelAttr>(); }

bool is_null(const clang::Expr* expression, clang::ASTContext& context) {
  return expression->IgnoreParenCasts()->isNullPointerConstant(context, clang::Expr::NPC_NeverValueDependent) !=
         clang::Expr::NPCK_NotNull;
}

bool are_alike(const clang::Expr* one, const clang::Expr* other, const clang::ASTContext& context) {
  const auto profile = [&](const clang::Expr* expression) {
    llvm::FoldingSetNodeID id;
    expression->IgnoreParenImpCasts()->Profile(id, context, /*Canonical=*/true);
    return id;
  };
  return profile(one) == profile(other);
}

const clang::Expr* condition_of(const clang::Stmt* statement) {
  if (const auto* branch = dyn_cast<clang::IfStmt>(statement)) return branch->getCond();
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return loop->getCond();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) return loop->getCond();
  if (const auto* loop = dyn_cast<clang::DoStmt>(statement)) return loop->getCond();
  if (const auto* choice = dyn_cast<clang::SwitchStmt>(statement)) return choice->getCond();
  if (const auto* choice = dyn_cast<clang::AbstractConditionalOperator>(statement)) return choice->getCond();
  const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
  return binary && binary->isLogicalOp() ? binary->getLHS() : nullptr;
}

const clang::Stmt* body_of(const clang::Stmt* statement) {
  if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) return loop->getBody();
  if (const auto* loop = dyn_cast<clang::WhileStmt>(statement)) return loop->getBody();
  const auto* loop = dyn_cast<clang::DoStmt>(statement);
  return loop ? loop->getBody() : nullptr;
}

const clang::Stmt* bare(const clang::Stmt* statement) {
  if (const auto* label = dyn_cast<clang::LabelStmt>(statement)) return bare(label->getSubStmt());
  if (const auto* label = dyn_cast<clang::SwitchCase>(statement)) return bare(label->getSubStmt());
  const auto* attributed = dyn_cast<clang::AttributedStmt>(statement);
  return attributed ? bare(attributed->getSubStmt()) : statement;
}

bool is_in_local_memory(clang::QualType type) { return type.getAddressSpace() == clang::LangAS::opencl_local; }

bool is_private_variable(const clang::VarDecl& variable) {
  const clang::LangAS space = variable.getType().getAddressSpace();
  return variable.hasLocalStorage() && space != clang::LangAS::opencl_constant && space != clang::LangAS::opencl_local;
}

std::string space_name(clang::LangAS space) {
  switch (space) {
    case clang::LangAS::opencl_global:
    case clang::LangAS::opencl_global_device:
    case clang::LangAS::opencl_global_host:
      return "global";
    case clang::LangAS::opencl_local:
      return "local";
    case clang::LangAS::opencl_constant:
      return "constant";
    case clang::LangAS::opencl_generic:
      return "generic";
    default:
      return "private";
  }
}

bool may_be_same_space(clang::LangAS one, clang::LangAS other) {
  return space_name(one) == space_name(other) || one == clang::LangAS::opencl_generic ||
         other == clang::LangAS::opencl_generic;
}

std::uint64_t size_of(clang::QualType type, const clang::ASTContext& context) {
  if (type->isIncompleteType() || type->isFunctionType() || type->isDependentType() || type->isPlaceholderType() ||
      !type->isConstantSizeType()) {
    return 0;
  }
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (record && record->isInvalidDecl()) return 0;
  return context.getTypeSizeInChars(type).getQuantity();
}

std::uint64_t data_size_of(clang::QualType type, const clang::ASTContext& context) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getNumElements() * size_of(vector->getElementType(), context) : size_of(type, context);
}

std::uint64_t alignment_of(clang::QualType type, const clang::ASTContext& context) {
  return context.getTypeAlignInChars(type).getQuantity();
}

}  // namespace clsan::compiler
