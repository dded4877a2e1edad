#include "checks/bounds/formula_arguments.h"

namespace clsan::bounds {
namespace {

bool have_like_memory(const shadow::Argument& first, const shadow::Argument& second) {
  if (!first.memory() || !second.memory()) return first.memory() == second.memory();
  return first.offset == second.offset && first.usable() == second.usable() &&
         first.memory()->flags == second.memory()->flags;
}

}  // namespace

FormulaArguments::FormulaArguments(const shadow::Signature& signature) : is_mentioned_(signature.parameters.size()) {
  for (const shadow::Parameter& parameter : signature.parameters) {
    if (!parameter.facts) continue;
    add(parameter.facts->accesses);
    add(parameter.facts->possible_accesses);
    add(parameter.facts->misalignments);
  }
  if (!signature.facts || !signature.facts->divisors) return;
  for (const compiler::Divisor& divisor : *signature.facts->divisors) {
    add(divisor.value);
    add(divisor.guards);
  }
}

void FormulaArguments::add(const compiler::Formula& formula) {
  const auto index = static_cast<size_t>(formula.value);
  if (formula.op == compiler::Formula::Op::argument && index < is_mentioned_.size()) is_mentioned_[index] = true;
  add(formula.operands);
}

void FormulaArguments::add(std::span<const compiler::Formula> formulas) {
  for (const compiler::Formula& formula : formulas) add(formula);
}

void FormulaArguments::add(std::span<const compiler::Access> accesses) {
  for (const compiler::Access& access : accesses) {
    if (access.offset) add(*access.offset);
    add(access.guards);
  }
}

bool FormulaArguments::are_alike(std::span<const shadow::Argument> first,
                                 std::span<const shadow::Argument> second) const {
  for (size_t index = 0; index < is_mentioned_.size(); ++index) {
    const shadow::Argument& one = first[index];
    const shadow::Argument& other = second[index];
    if (one.kind != other.kind || one.size != other.size || !have_like_memory(one, other)) return false;
    if (include(index) && one.bytes != other.bytes) return false;
  }
  return true;
}

}  // namespace clsan::bounds
