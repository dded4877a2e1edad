#include "compiler/tool/analysis/index_variables.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {

std::vector<const clang::VarDecl*> index_variables(const clang::Expr& access, const Effects& function) {
  constexpr std::size_t kMost = 8;
  const auto never_changes = [&](const clang::VarDecl* variable) {
    return !function.assigned.contains(variable) && !function.aliased.contains(variable);
  };
  std::vector<const clang::VarDecl*> found;
  const auto add_from = [&](const clang::Expr* expression, bool may_change) {
    for_each_evaluated(expression, [&](const clang::Stmt& node) {
      const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&node);
      const auto* variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
      if (!variable || !variable->hasLocalStorage() || found.size() == kMost) return;
      const auto has_its_name = [&](const clang::VarDecl* other) { return other->getName() == variable->getName(); };
      const bool counts = variable->getType()->isIntegerType() || variable->getType()->isPointerType();
      if (counts && (may_change || never_changes(variable)) && llvm::none_of(found, has_its_name))
        found.push_back(variable);
    });
  };
  add_from(&access, true);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
  for (std::size_t next = 0; next < found.size(); ++next) {
    if (found[next]->hasInit() && never_changes(found[next])) add_from(found[next]->getInit(), false);
  }
  std::erase_if(found, [](const clang::VarDecl* variable) { return variable->getType()->isPointerType(); });
  return found;
}

}  // namespace clsan::compiler
