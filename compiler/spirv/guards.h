#pragma once

#include "compiler/spirv/instructions.h"
#include "compiler/spirv/provenance.h"

namespace clsan::compiler::spirv {

/// An access with a site, and with the numbers that its checks take.
struct GuardedAccess : MemoryAccess {
  const Instruction* instruction = nullptr;
  std::uint32_t site = 0;
  bool is_proven = false;  ///< It lies in a variable.
  Ids bounds;
  Id address = 0;
};

/// Whether a deep twin may have cells for what the pointer leads to.
bool may_have_cells(Id pointer, const FunctionEditor& function);

/// Checks the instruction's accesses, and has it left out if one is bad. A value that it would have given is then zero.
/// Returns the accesses that have a site.
std::vector<GuardedAccess> guard(const Instruction& instruction, FunctionEditor& function, Provenance& provenance);

}  // namespace clsan::compiler::spirv
