#include "compiler/tool/twin/survey.h"

#include "compiler/tool/twin/token_stream.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

std::uint64_t pointee_alignment(const clang::ASTContext& context, clang::QualType pointer) {
  if (!pointer->isPointerType() || pointer->getPointeeType()->isIncompleteType()) return 1;
  return context.getTypeAlignInChars(pointer->getPointeeType()).getQuantity();
}

bool is_state(const clang::VarDecl& variable) {
  return variable.hasGlobalStorage() && variable.getType().getAddressSpace() == clang::LangAS::opencl_global &&
         !variable.getType().isConstant(variable.getASTContext());
}

}  // namespace

void for_each_part(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit) {
  if (!statement) return;
  visit(statement);
  for (const clang::Stmt* child : statement->children()) for_each_part(child, visit);
}

const clang::VarDecl* named_variable(const clang::Expr* expression) {
  const auto* name = expression ? dyn_cast<clang::DeclRefExpr>(expression->IgnoreParenImpCasts()) : nullptr;
  return name ? dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
}

llvm::StringRef called_name(const clang::CallExpr& call) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  return callee && callee->getIdentifier() ? callee->getName() : llvm::StringRef();
}

const clang::CallExpr* as_barrier(const clang::Stmt* statement) {
  const auto* call = llvm::dyn_cast_or_null<clang::CallExpr>(statement);
  const bool is_named_so = call && (called_name(*call) == "barrier" || called_name(*call) == "work_group_barrier");
  return is_named_so && call->getNumArgs() > 0 ? call : nullptr;
}

Changes::Changes(const clang::Stmt* statement) {
  for_each_part(statement, [&](const clang::Stmt* part) {
    has_labels |= isa<clang::LabelStmt, clang::SwitchCase>(part);
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(part); binary && binary->isAssignmentOp()) {
      assigned.insert(named_variable(binary->getLHS()));
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(part)) {
      if (unary->isIncrementDecrementOp()) assigned.insert(named_variable(unary->getSubExpr()));
      if (unary->getOpcode() == clang::UO_AddrOf) exposed.insert(named_variable(unary->getSubExpr()));
    } else if (const auto* assembly = dyn_cast<clang::AsmStmt>(part)) {
      for (const clang::Expr* output : assembly->outputs()) exposed.insert(named_variable(output));
    }
  });
}

void Survey::add(const Frontend& unit) {
  for (const clang::FunctionDecl* function : unit.functions()) {
    auto& calls = callees[function->getNameAsString()];
    for_each_part(function->getBody(), [&](const clang::Stmt* part) {
      if (isa<clang::BlockExpr>(part)) throw Unsupported("it uses blocks");
      if (const auto* name = dyn_cast<clang::DeclRefExpr>(part)) {
        if (isa<clang::FunctionDecl>(name->getDecl()))
          called.insert(*calls.insert(name->getDecl()->getNameAsString()).first);
        if (const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl())) has_state |= is_state(*variable);
      }
      const auto* cast = dyn_cast<clang::CastExpr>(part);
      if (!cast || !cast->getType()->isPointerType() || cast->getSubExpr()->getType()->isArrayType() ||
          cast->getCastKind() == clang::CK_NullToPointer || cast->getType()->isFunctionPointerType()) {
        return;
      }
      const std::uint64_t from = pointee_alignment(unit.context(), cast->getSubExpr()->getType());
      if (from < pointee_alignment(unit.context(), cast->getType())) loosest_cast = std::min(loosest_cast, from);
    });
  }
}

std::set<std::string> Survey::reach(const std::string& function) const {
  std::set<std::string> reached;
  for (std::vector<std::string> next{function}; !next.empty();) {
    const auto found = callees.find(next.back());
    next.pop_back();
    if (found == callees.end() || !reached.insert(found->first).second) continue;
    next.insert(next.end(), found->second.begin(), found->second.end());
  }
  return reached;
}

bool Survey::needs_whole_group(const std::string& function) const {
  const auto calls = callees.find(function);
  if (calls == callees.end()) {
    return function == "barrier" || function == "wait_group_events" || function.starts_with("work_group_") ||
           function.starts_with("async_work_group_");
  }
  const auto [answer, is_new] = needs_whole_group_.try_emplace(function, false);
  if (is_new) answer->second = llvm::any_of(calls->second, [&](const auto& name) { return needs_whole_group(name); });
  return answer->second;
}

bool Survey::has_barrier(const clang::Stmt* statement) const {
  if (!statement) return false;
  if (const auto known = has_barrier_.find(statement); known != has_barrier_.end()) return known->second;
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  return has_barrier_[statement] =
             (call && call->getDirectCallee() && needs_whole_group(call->getDirectCallee()->getNameAsString())) ||
             llvm::any_of(statement->children(), [&](const clang::Stmt* child) { return has_barrier(child); });
}

}  // namespace clsan::compiler
