#include "compiler/spirv/runaway_loops.h"

#include <algorithm>

#include "compiler/spirv/control_flow.h"
#include "compiler/spirv/instructions.h"

namespace clsan::compiler::spirv {
namespace {

/// Whether the loop leaves on a value that it has read from memory, or that a call in it has returned.
bool ends_on_reads(const std::vector<Block>& blocks, const std::set<std::size_t>& loop,
                   const FunctionEditor& function) {
  std::set<Id> unseen;
  Ids next;
  for (const std::size_t index : loop) {
    const Block& block = blocks[index];
    for (const Instruction& it : block.instructions) unseen.insert(it.result);
    if (std::ranges::any_of(block.successors, [&](std::size_t each) { return !loop.contains(each); }))
      next.push_back(block.instructions.back()[0]);
  }
  while (!next.empty()) {
    const Instruction* it = function.symbols.find(next.back());
    next.pop_back();
    if (!it || unseen.erase(it->result) == 0) continue;
    if (it->op == spv::OpFunctionCall) return true;
    for (const MemoryAccess& access : accesses_of(*it, function.symbols)) {
      if (!function.flow.is_built_in(function.flow.root_of(access.pointer).id)) return true;
    }
    std::ranges::copy(id_operands(*it), std::back_inserter(next));
  }
  return false;
}

}  // namespace

void end_runaway_loops(FunctionEditor& function) {
  const Id returned = function.definition.function->head.type;
  const spv::Op kind = function.symbols[returned].op;
  if (kind == spv::OpTypePointer || (kind != spv::OpTypeVoid && !function.symbols.layout(returned).has_null)) return;
  // The others would wait at a barrier for ever.
  const auto synchronises = [](const Definition* each) { return each->needs_work_group || each->uses_sub_groups; };
  if (std::ranges::any_of(function.context.program.reach({&function.definition}), synchronises)) return;
  const std::vector<Block> blocks = blocks_of(*function.definition.function);
  for (std::size_t latch = 0; latch < blocks.size(); ++latch) {
    const auto closes_such_loop = [&](std::size_t header) {
      return header <= latch && ends_on_reads(blocks, loop_of(blocks, header, latch), function);
    };
    if (std::ranges::none_of(blocks[latch].successors, closes_such_loop)) continue;
    Code code = function.before(blocks[latch].instructions.back());
    const auto leave = [&] {
      code.add(kind == spv::OpTypeVoid
                   ? Instruction{spv::OpReturn}
                   : Instruction{.op = spv::OpReturnValue, .operands = {function.builder.null(returned)}});
      return Id{0};
    };
    code.branch(code.is_not_zero(code.ask("has_run_away")), leave, [] { return Id{0}; });
  }
}

}  // namespace clsan::compiler::spirv
