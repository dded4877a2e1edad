#include "compiler/tool/rewrite/invariants.h"

#include "compiler/tool/analysis/index_variables.h"
#include "compiler/tool/facts/executor.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

std::vector<std::uint32_t> Invariants::of(const clang::Expr& access, const FunctionContext& function) {
  if (!function.starts_kernel) return {};
  UnitContext& unit = function.unit;
  if (!values_) {
    KernelFacts unused;
    values_ = SymbolicExecutor(unit.frontend, unit.effects, unused).find_invariants(function.declaration);
  }
  std::vector<std::uint32_t> found;
  for (const clang::VarDecl* variable : index_variables(access, function.effects)) {
    const auto value = values_->find(variable);
    if (value == values_->end()) continue;
    const auto [index, is_new] = indices_.try_emplace(variable, unit.twin.invariants.size());
    if (is_new) unit.twin.invariants.push_back({variable->getNameAsString(), value->second.formula()});
    found.push_back(index->second);
  }
  return found;
}

}  // namespace clsan::compiler
