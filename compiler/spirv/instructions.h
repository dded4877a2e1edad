#pragma once

#include "compiler/spirv/symbols.h"

/// What instructions do with memory and with other work-items. This is the counterpart of the table of built-ins.
namespace clsan::compiler::spirv {

/// What an instruction does through one of its pointers.
struct MemoryAccess {
  enum class Extent : std::uint8_t {
    fixed,       ///< `size` bytes, after `index` times `index_bytes` if there is an index.
    counted,     ///< `count` elements of `size` bytes.
    block,       ///< `lanes` elements for each work-item of a sub-group, interleaved.
    async_copy,  ///< `count` elements, `stride` elements apart if there is a stride, which a work-group shares out.
  };

  Id pointer = 0;
  bool reads = false;
  bool writes = false;
  Extent extent = Extent::fixed;
  Id element = 0;          ///< The type that the pointer counts in.
  std::uint64_t size = 0;  ///< 0 if it is unknown.
  std::uint64_t alignment = 1;
  Id index = 0;
  std::uint64_t index_bytes = 0;
  Id count = 0;
  Id stride = 0;
  std::uint32_t lanes = 1;
  Id stored = 0;  ///< The value that it writes as it is, if there is one.
  bool is_atomic = false;
  bool is_volatile = false;
};

/// A copy has its target first.
std::vector<MemoryAccess> accesses_of(const Instruction& instruction, const Symbols& symbols);

/// The operands that may be ids. For an instruction that is not known, those are all.
std::span<const Word> id_operands(const Instruction& instruction);

bool is_access_chain(Word op);
/// Whether its value is the pointer in its first operand, perhaps moved or in another type.
bool derives_pointer(Word op);

/// Whether it takes a pointer, and neither keeps it nor needs a check.
bool only_looks_at_pointer(const Instruction& instruction, const Symbols& symbols);

bool is_atomic(spv::Op op);
bool is_barrier(spv::Op op);
/// Whether it reads or writes pixels at coordinates that no sampler clamps.
bool accesses_image(spv::Op op);

/// Which work-items an instruction makes wait for each other. A scope that is not a constant may be either.
struct Collective {
  bool of_work_group = false;
  bool of_sub_group = false;
  Id scope = 0;  ///< Absent for Intel's instructions, which are all for sub-groups.
};

Collective collective_of(const Instruction& instruction, const Symbols& symbols);

}  // namespace clsan::compiler::spirv
