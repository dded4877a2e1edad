#include "compiler/spirv/control_flow.h"

#include <algorithm>
#include <map>

namespace clsan::compiler::spirv {
namespace {

Words targets_of(const Instruction& terminator, const std::map<Id, std::size_t>& labels) {
  if (terminator.op == spv::OpBranch) return {terminator[0]};
  if (terminator.op == spv::OpBranchConditional) return {terminator[1], terminator[2]};
  if (terminator.op != spv::OpSwitch) return {};
  // After the default, each label follows a value of one word or of two.
  const auto with_step = [&](std::size_t step) {
    Words targets;
    for (std::size_t at = 1; at < terminator.operands.size(); at += step) targets.push_back(terminator[at]);
    return targets;
  };
  const Words narrow = with_step(2);
  const bool fits = std::ranges::all_of(narrow, [&](Id label) { return labels.contains(label); });
  return fits && terminator.operands.size() % 2 == 0 ? narrow : with_step(3);
}

}  // namespace

std::vector<Block> blocks_of(const Function& function) {
  std::vector<Block> blocks;
  std::map<Id, std::size_t> labels;
  for (std::span<const Instruction> rest = function.body; !rest.empty();) {
    const auto count = std::ranges::find_if(rest, is_terminator, &Instruction::op) - rest.begin() + 1;
    labels[rest[0].result] = blocks.size();
    blocks.push_back({rest.first(count)});
    rest = rest.subspan(count);
  }
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    for (const Id label : targets_of(blocks[index].instructions.back(), labels)) {
      if (!labels.contains(label)) malformed("a branch leads to no block");
      blocks[index].successors.push_back(labels[label]);
      blocks[labels[label]].predecessors.push_back(index);
    }
  }
  return blocks;
}

void order_blocks(Function& function) {
  std::vector<Block> blocks = blocks_of(function);
  if (blocks.size() < 3) return;
  std::vector<bool> is_reached(blocks.size());
  std::vector<std::size_t> order;
  is_reached[0] = true;
  for (std::vector<std::size_t> path{0}; !path.empty();) {
    std::vector<std::size_t>& untried = blocks[path.back()].successors;
    if (untried.empty()) {
      order.push_back(path.back());
      path.pop_back();
      continue;
    }
    const std::size_t next = untried.back();
    untried.pop_back();
    if (!is_reached[next]) path.push_back(next);
    is_reached[next] = true;
  }
  std::ranges::reverse(order);
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    if (!is_reached[index]) order.push_back(index);
  }
  Instructions body;
  for (const std::size_t index : order) std::ranges::copy(blocks[index].instructions, std::back_inserter(body));
  function.body = std::move(body);
}

std::set<std::size_t> loop_of(const std::vector<Block>& blocks, std::size_t header, std::size_t latch) {
  std::set<std::size_t> loop{header};
  for (std::vector<std::size_t> next{latch}; !next.empty();) {
    const std::size_t index = next.back();
    next.pop_back();
    if (index > header && loop.insert(index).second)
      std::ranges::copy(blocks[index].predecessors, std::back_inserter(next));
  }
  return loop;
}

}  // namespace clsan::compiler::spirv
