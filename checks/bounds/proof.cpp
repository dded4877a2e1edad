#include "checks/bounds/proof.h"

#include <algorithm>

#include "checks/bounds/interval.h"

namespace clsan::bounds {
namespace {

using shadow::Argument;

/// The end of the bytes that the argument lets a kernel use in this way.
size_t room_for(const compiler::Access& access, const Argument& argument) {
  if (argument.kind == Argument::Kind::local) return argument.size;
  const shadow::Memory* memory = argument.memory();
  // A pointer into the middle of SVM, or to the program's own memory, may be misaligned.
  if (!memory || argument.offset != 0 || (memory->flags & CL_MEM_USE_HOST_PTR)) return 0;
  const cl_mem_flags forbidding = (access.reads ? CL_MEM_WRITE_ONLY : 0) | (access.writes ? CL_MEM_READ_ONLY : 0);
  return (memory->flags & forbidding) ? 0 : argument.usable().end;
}

bool stays_inside(const compiler::Access& access, size_t element, const Argument& argument, const Inputs& inputs) {
  if (!access.offset || element == 0) return false;
  // A device may store all of an element for a part of it, as it does for a 3-vector.
  const Wide room = room_for(access, argument) / element * element;
  const Wide begin = argument.range ? (argument.usable().begin + element - 1) / element * element : 0;
  return Interval{begin, room - access.size}.holds(interval_of(*access.offset, access.guards, inputs));
}

size_t nodes_in(const compiler::Formula& formula) {
  size_t nodes = 1;
  for (const compiler::Formula& operand : formula.operands) nodes += nodes_in(operand);
  return nodes;
}

/// Of a signature's possible accesses.
struct ProofSize : shadow::State {
  explicit ProofSize(const shadow::Signature& signature) {
    for (const shadow::Parameter& parameter : signature.parameters) {
      for (const compiler::Access& access : parameter.facts->possible_accesses) {
        if (access.offset) nodes += nodes_in(*access.offset);
        for (const compiler::Formula& guard : access.guards) nodes += nodes_in(guard);
      }
    }
  }

  size_t nodes = 0;
};

/// Arguments may change with each launch, and a long proof would then cost more than a small launch's checks.
bool is_worth_proving(const shadow::Signature& signature, const shadow::Geometry& geometry) {
  constexpr size_t kNodesForAnyLaunch = 300;
  constexpr size_t kWorkItemsForEachNode = 2048;
  return signature.state<ProofSize>(signature).nodes <=
         kNodesForAnyLaunch + geometry.work_items() / kWorkItemsForEachNode;
}

}  // namespace

bool is_proven_safe(const shadow::Signature& signature, const Inputs& inputs) {
  if (!signature.is_provable() || !is_regular(inputs.geometry) || !is_worth_proving(signature, inputs.geometry))
    return false;
  for (size_t index = 0; index < signature.parameters.size(); ++index) {
    const compiler::ParameterFacts& facts = *signature.parameters[index].facts;
    const auto is_safe = [&](const auto& access) {
      return stays_inside(access, facts.size, inputs.arguments[index], inputs);
    };
    const auto is_zero = [&](const auto& formula) { return Interval{0, 0}.holds(interval_of(formula, {}, inputs)); };
    const auto& accesses = signature.lists_all_accesses ? facts.accesses : facts.possible_accesses;
    if (!std::ranges::all_of(accesses, is_safe) || !std::ranges::all_of(facts.misalignments, is_zero)) return false;
  }
  return true;
}

bool has_proven_values(const shadow::Signature& signature, const Inputs& inputs) {
  if (!signature.facts || !signature.facts->divisors || !is_regular(inputs.geometry)) return false;
  return std::ranges::all_of(*signature.facts->divisors, [&](const compiler::Divisor& divisor) {
    const auto may_be_zero = [&](std::span<const compiler::Formula> guards) {
      return interval_of(divisor.value, guards, inputs).holds({0, 0});
    };
    // The guards take time, and are seldom needed.
    return !may_be_zero({}) || !may_be_zero(divisor.guards);
  });
}

}  // namespace clsan::bounds
