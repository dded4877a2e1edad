#include "compiler/protocol/common_facts.h"

#include "compiler/protocol/protocol.h"

namespace clsan::compiler {

bool are_same(const KernelFacts& one, const KernelFacts& other) {
  return encode(Facts{.kernels = {one}}) == encode(Facts{.kernels = {other}});
}

std::optional<KernelFacts> common_facts(KernelFacts one, KernelFacts other) {
  if (are_same(one, other)) return one;
  forget_uses(one);
  forget_uses(other);
  if (!are_same({.parameters = one.parameters}, {.parameters = other.parameters})) return std::nullopt;
  one.has_state |= other.has_state;
  one.uses_sub_groups |= other.uses_sub_groups;
  one.depends_on_order |= other.depends_on_order;
  one.approximates |= other.approximates;
  one.rounds_floats |= other.rounds_floats;
  return one;
}

void forget_uses(KernelFacts& kernel) {
  kernel.lists_all_accesses = kernel.lists_possible_accesses = false;
  kernel.divisors.reset();
  for (ParameterFacts& parameter : kernel.parameters) {
    parameter.may_read = parameter.may_write = true;
    parameter.used_as_floating = parameter.is_recast = false;
    parameter.accesses.clear();
    parameter.possible_accesses.clear();
    parameter.misalignments.clear();
  }
}

}  // namespace clsan::compiler
