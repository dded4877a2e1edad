#include "compiler/tool/analysis/module_summary.h"

#include "compiler/tool/rewrite/token_stream.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

std::uint64_t pointee_alignment(const clang::ASTContext& context, clang::QualType pointer) {
  if (!pointer->isPointerType() || pointer->getPointeeType()->isIncompleteType()) return 1;
  return context.getTypeAlignInChars(pointer->getPointeeType()).getQuantity();
}

}  // namespace

void for_each_part(const clang::Stmt* statement, llvm::function_ref<void(const clang::Stmt*)> visit) {
  if (!statement) return;
  visit(statement);
  for (const clang::Stmt* child : statement->children()) for_each_part(child, visit);
}

std::string link_name(const clang::FunctionDecl& function) {
  std::string name = function.getNameAsString();
  if (!function.hasAttr<clang::OverloadableAttr>() || is_kernel(function)) return name;
  for (const clang::ParmVarDecl* parameter : function.parameters())
    name += "," + parameter->getType().getCanonicalType().getUnqualifiedType().getAsString();
  return name + ";";
}

const clang::CallExpr* as_barrier(const clang::Stmt* statement) {
  return as_call_of(Builtin::Kind::barrier, statement);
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

Survey::Survey(const std::vector<const Frontend*>& units) {
  std::vector<const clang::FunctionDecl*> functions;
  for (const Frontend* unit : units) llvm::append_range(functions, unit->functions());
  for (const clang::FunctionDecl* function : functions) callees.try_emplace(link_name(*function));
  for (const clang::FunctionDecl* function : functions) add(*function);
}

void Survey::add(const clang::FunctionDecl& function) {
  const clang::ASTContext& context = function.getASTContext();
  const std::string caller = link_name(function);
  for_each_part(function.getBody(), [&](const clang::Stmt* part) {
    if (isa<clang::BlockExpr>(part)) throw Unsupported("it uses blocks");
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(part)) {
      if (const auto* callee = dyn_cast<clang::FunctionDecl>(name->getDecl())) add_callee(caller, *callee);
    }
    const auto* cast = dyn_cast<clang::CastExpr>(part);
    if (!cast || !cast->getType()->isPointerType() || cast->getSubExpr()->getType()->isArrayType() ||
        cast->getCastKind() == clang::CK_NullToPointer || cast->getType()->isFunctionPointerType()) {
      return;
    }
    const std::uint64_t from = pointee_alignment(context, cast->getSubExpr()->getType());
    if (from < pointee_alignment(context, cast->getType())) loosest_cast = std::min(loosest_cast, from);
  });
}

void Survey::add_callee(const std::string& caller, const clang::FunctionDecl& callee) {
  if (defines(callee)) {
    called.insert(*callees[caller].insert(link_name(callee)).first);
    return;
  }
  // What no unit defines is the driver's, even if the program has declared it. This tells builtin_of so.
  const_cast<clang::FunctionDecl&>(callee).setImplicit();
  const Builtin* builtin = builtin_of(callee);
  if (!builtin) return;
  if (builtin->needs_whole_group()) with_own_barriers_.insert(caller);
  has_sub_group_barriers |= builtin->kind == Builtin::Kind::sub_group_barrier;
}

bool Survey::defines(const clang::FunctionDecl& function) const {
  return !builtin_of(function) && callees.contains(link_name(function));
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
  if (with_own_barriers_.contains(function)) return true;
  const auto [answer, is_new] = needs_whole_group_.try_emplace(function, false);
  if (is_new)
    answer->second = llvm::any_of(callees.at(function), [&](const auto& name) { return needs_whole_group(name); });
  return answer->second;
}

bool Survey::has_barrier(const clang::Stmt* statement) const {
  if (!statement) return false;
  if (const auto known = has_barrier_.find(statement); known != has_barrier_.end()) return known->second;
  const auto* call = dyn_cast<clang::CallExpr>(statement);
  const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
  const Builtin* builtin = callee ? builtin_of(*callee) : nullptr;
  return has_barrier_[statement] =
             (builtin && builtin->needs_whole_group()) ||
             (callee && defines(*callee) && needs_whole_group(link_name(*callee))) ||
             llvm::any_of(statement->children(), [&](const clang::Stmt* child) { return has_barrier(child); });
}

}  // namespace clsan::compiler
