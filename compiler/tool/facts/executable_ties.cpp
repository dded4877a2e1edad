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

}  // namespace

void ExecutableTies::add(const Frontend& unit) {
  for (const clang::FunctionDecl* function : unit.functions()) {
    add_mentions(function->getNameAsString(), function->getBody());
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
    if (const auto defined = mentions_.find(name); defined != mentions_.end())
      next.insert(next.end(), defined->second.begin(), defined->second.end());
  }
}

}  // namespace clsan::compiler
