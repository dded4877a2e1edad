#include "compiler/tool/facts/executable_ties.h"

#include <vector>

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;

bool is_mutable(const clang::VarDecl& variable) {
  return variable.getType().getAddressSpace() == clang::LangAS::opencl_global &&
         !variable.getType().isConstant(variable.getASTContext());
}

/// Additions and their kin commute, so their order shows only in the values that they return.
bool shows_order_of_atomics(clang::Stmt* body) {
  std::optional<clang::ParentMap> parents;
  bool shows = false;
  for_each_evaluated(body, [&](const clang::Stmt& node) {
    const clang::CallExpr* call = as_call_of(Builtin::Kind::atomic, &node);
    if (!call) return;
    if (!parents) parents.emplace(body);
    const Builtin& atomic = *called_builtin(*call);
    const bool stores = !atomic.reads && atomic.order.releases;
    shows |= stores || atomic.exchanges || atomic.compares || (atomic.reads && parents->isConsumedExpr(call));
  });
  return shows;
}

bool converts_floats_to_integers(const clang::Stmt* body) {
  bool converts = false;
  for_each_evaluated(body, [&](const clang::Stmt& node) {
    if (const auto* cast = dyn_cast<clang::CastExpr>(&node)) {
      converts |= cast->getCastKind() == clang::CK_FloatingToIntegral;
    } else if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(&node)) {
      converts |= update->getType()->isIntegerType() && update->getComputationResultType()->isFloatingType();
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&node); call && called_builtin(*call)) {
      converts |= is_conversion(call->getDirectCallee()->getName()) && call->getNumArgs() == 1 &&
                  call->getType()->hasIntegerRepresentation() &&
                  call->getArg(0)->getType()->hasFloatingRepresentation();
    }
  });
  return converts;
}

}  // namespace

void ExecutableTies::add(const Frontend& unit) {
  for (const clang::FunctionDecl* function : unit.functions()) {
    add_mentions(function->getNameAsString(), function->getBody());
    if (shows_order_of_atomics(function->getBody())) order_dependent_functions_.insert(function->getNameAsString());
    if (converts_floats_to_integers(function->getBody())) rounding_functions_.insert(function->getNameAsString());
  }
  // A constant may hold the address of a variable.
  for (const clang::Decl* declaration : unit.context().getTranslationUnitDecl()->decls()) {
    if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) {
      add_mentions(variable->getNameAsString(), variable->getInit());
    }
  }
}

void ExecutableTies::add_mentions(const std::string& by, const clang::Stmt* code) {
  std::set<std::string>& mentioned = mentions_[by];
  for_each_evaluated(code, [&](const clang::Stmt& node) {
    const auto* name = dyn_cast<clang::DeclRefExpr>(&node);
    if (!name) return;
    const auto* variable = dyn_cast<clang::VarDecl>(name->getDecl());
    if (variable ? !variable->hasGlobalStorage() : !llvm::isa<clang::FunctionDecl>(name->getDecl())) return;
    const std::string& text = *mentioned.insert(name->getDecl()->getNameAsString()).first;
    if (!variable) return;
    mentions_.try_emplace(text);
    if (is_mutable(*variable)) mutable_variables_.insert(text);
  });
}

void ExecutableTies::describe(KernelFacts& kernel) const {
  std::set<std::string> reached;
  for (std::vector<std::string> next{kernel.name}; !next.empty();) {
    const std::string name = std::move(next.back());
    next.pop_back();
    if (!reached.insert(name).second) continue;
    kernel.has_state |= mutable_variables_.contains(name);
    // The program may have overloaded the built-in, and use both.
    kernel.uses_sub_groups |= deals_with_sub_groups(name);
    kernel.depends_on_order |= order_dependent_functions_.contains(name);
    kernel.rounds_floats |= rounding_functions_.contains(name);
    kernel.approximates |= is_approximation(name) && !mentions_.contains(name);
    if (const auto defined = mentions_.find(name); defined != mentions_.end())
      next.insert(next.end(), defined->second.begin(), defined->second.end());
  }
}

}  // namespace clsan::compiler
