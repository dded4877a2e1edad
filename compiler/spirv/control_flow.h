#pragma once

#include <set>

#include "compiler/spirv/module.h"

namespace clsan::compiler::spirv {

/// It names other blocks by their places in the function.
struct Block {
  std::span<const Instruction> instructions;
  std::vector<std::size_t> successors;
  std::vector<std::size_t> predecessors;
};

std::vector<Block> blocks_of(const Function& function);

/// Puts the blocks in reverse postorder, where only a loop's branch leads backwards. Some translators do not even put
/// them after their dominators, as SPIR-V demands.
void order_blocks(Function& function);

/// The blocks of the loop that a branch from `latch` back to `header` closes.
std::set<std::size_t> loop_of(const std::vector<Block>& blocks, std::size_t header, std::size_t latch);

}  // namespace clsan::compiler::spirv
