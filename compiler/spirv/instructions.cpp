#include "compiler/spirv/instructions.h"

#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>
#include <bit>

namespace clsan::compiler::spirv {
namespace {

using Extent = MemoryAccess::Extent;

constexpr bool kWrite = true;
constexpr bool kRead = false;

bool is_between(Word op, spv::Op first, spv::Op last) { return op >= first && op <= last; }

class AccessFinder {
 public:
  AccessFinder(const Instruction& instruction, const Symbols& symbols) : it_(instruction), symbols_(symbols) {}

  [[nodiscard]] std::vector<MemoryAccess> find() const {
    if (is_atomic(it_.op)) return {atomic()};
    if (const auto function = symbols_.opencl_function(it_)) return of_opencl_function(*function);
    switch (it_.op) {
      case spv::OpLoad:
        return {with_memory_operands(of_type(it_[0], kRead, it_.type), 1)};
      case spv::OpStore: {
        MemoryAccess store = with_memory_operands(of_type(it_[0], kWrite, symbols_.type_of(it_[1])), 2);
        store.stored = it_[1];
        return {store};
      }
      case spv::OpCopyMemory:
      case spv::OpCopyMemorySized:
        return {side_of_copy(it_[0], kWrite), side_of_copy(it_[1], kRead)};
      case spv::OpGroupAsyncCopy:
        return {side_of_async_copy(it_[1], kWrite), side_of_async_copy(it_[2], kRead)};
      case spv::OpSubgroupBlockReadINTEL:
        return {block(kRead, it_.type)};
      case spv::OpSubgroupBlockWriteINTEL:
        return {block(kWrite, symbols_.type_of(it_[1]))};
      default:
        return {};
    }
  }

 private:
  /// A vector of three leaves its padding alone, and so does an integer of 24 bits.
  [[nodiscard]] MemoryAccess of_type(Id pointer, bool writes, Id type) const {
    const Instruction& lane = symbols_[symbols_.lane_of(type)];
    const std::uint64_t lane_size = lane.op == spv::OpTypeInt ? (lane[0] + 7) / 8 : symbols_.layout(lane.result).size;
    return {.pointer = pointer,
            .reads = !writes,
            .writes = writes,
            .element = type,
            .size = lane_size * symbols_.lanes_of(type),
            .alignment = symbols_.layout(type).alignment};
  }

  /// An optimiser may state more alignment than the type needs, and a packed struct has less.
  [[nodiscard]] MemoryAccess with_memory_operands(MemoryAccess access, std::size_t first) const {
    const Word mask = it_.from(first).empty() ? 0 : it_[first];
    access.is_volatile = (mask & spv::MemoryAccessVolatileMask) != 0;
    if ((mask & spv::MemoryAccessAlignedMask) != 0 && std::has_single_bit(it_[first + 1]))
      access.alignment = std::min<std::uint64_t>(access.alignment, it_[first + 1]);
    return access;
  }

  [[nodiscard]] MemoryAccess atomic() const {
    MemoryAccess access = of_type(it_[0], it_.op != spv::OpAtomicLoad, symbols_.pointee_of(it_[0]));
    access.reads = it_.op != spv::OpAtomicStore && it_.op != spv::OpAtomicFlagClear;
    access.is_atomic = true;
    return access;
  }

  [[nodiscard]] MemoryAccess side_of_copy(Id pointer, bool writes) const {
    MemoryAccess side = of_type(pointer, writes, symbols_.pointee_of(pointer));
    side.alignment = 1;
    if (it_.op == spv::OpCopyMemory) return side;
    if (const auto bytes = symbols_.integer(it_[2]); bytes > 0) {
      side.size = *bytes;
    } else {
      side.extent = Extent::counted;
      side.size = 1;
      side.count = it_[2];
    }
    return side;
  }

  [[nodiscard]] MemoryAccess side_of_async_copy(Id pointer, bool writes) const {
    MemoryAccess side = of_type(pointer, writes, symbols_.pointee_of(pointer));
    side.extent = Extent::async_copy;
    side.size = symbols_.layout(side.element).size;
    side.count = it_[3];
    if (symbols_.space_of(pointer) != Space::local) side.stride = it_[4];
    return side;
  }

  [[nodiscard]] MemoryAccess block(bool writes, Id data) const {
    MemoryAccess access = of_type(it_[0], writes, symbols_.lane_of(data));
    access.extent = Extent::block;
    access.lanes = symbols_.lanes_of(data);
    return access;
  }

  enum class Lanes : std::uint8_t { as_they_are, halves, aligned_halves };

  /// A load's operands are an index and a pointer, and a store has its data before those.
  [[nodiscard]] MemoryAccess vector_transfer(bool writes, Lanes form) const {
    const Id data = writes ? symbols_.type_of(it_[2]) : it_.type;
    const Id pointer = it_[writes ? 4 : 3];
    MemoryAccess access =
        of_type(pointer, writes, form == Lanes::as_they_are ? symbols_.lane_of(data) : symbols_.pointee_of(pointer));
    const std::uint64_t lane = form == Lanes::as_they_are ? access.size : 2;
    const std::uint32_t lanes = symbols_.lanes_of(data);
    access.size = lane * lanes;
    access.index = it_[writes ? 3 : 2];
    access.index_bytes = form == Lanes::aligned_halves ? lane * std::bit_ceil(lanes) : access.size;
    access.alignment = std::max<std::uint64_t>(form == Lanes::aligned_halves ? access.index_bytes : lane, 1);
    if (writes && form == Lanes::as_they_are) access.stored = it_[2];
    return access;
  }

  [[nodiscard]] std::vector<MemoryAccess> of_opencl_function(Word function) const {
    using namespace OpenCLLIB;
    switch (function) {
      case Vloadn:
      case Vstoren:
        return {vector_transfer(function == Vstoren, Lanes::as_they_are)};
      case Vload_half:
      case Vload_halfn:
        return {vector_transfer(kRead, Lanes::halves)};
      case Vstore_half:
      case Vstore_half_r:
      case Vstore_halfn:
      case Vstore_halfn_r:
        return {vector_transfer(kWrite, Lanes::halves)};
      case Vloada_halfn:
      case Vstorea_halfn:
      case Vstorea_halfn_r:
        return {vector_transfer(function != Vloada_halfn, Lanes::aligned_halves)};
      case Fract:
      case Frexp:
      case Lgamma_r:
      case Modf:
      case Remquo:
      case Sincos:
        return {of_type(it_.operands.back(), kWrite, symbols_.pointee_of(it_.operands.back()))};
      default:
        return {};
    }
  }

  const Instruction& it_;
  const Symbols& symbols_;
};

}  // namespace

std::vector<MemoryAccess> accesses_of(const Instruction& instruction, const Symbols& symbols) {
  return AccessFinder(instruction, symbols).find();
}

std::span<const Word> id_operands(const Instruction& instruction) {
  const std::span<const Word> all = instruction.operands;
  const auto first = [&](std::size_t count) { return all.first(std::min(count, all.size())); };
  switch (instruction.op) {
    case spv::OpExtInst:
      return instruction.from(2);
    case spv::OpVariable:
      return instruction.from(1);
    case spv::OpLoopMerge:
    case spv::OpSelectionMerge:
    case spv::OpLoopControlINTEL:
      return {};
    case spv::OpLoad:
    case spv::OpCompositeExtract:
    case spv::OpGenericCastToPtrExplicit:
    case spv::OpLifetimeStart:
    case spv::OpLifetimeStop:
    case spv::OpBranchConditional:
    case spv::OpSwitch:
      return first(1);
    case spv::OpStore:
    case spv::OpCopyMemory:
    case spv::OpCompositeInsert:
    case spv::OpVectorShuffle:
    case spv::OpImageSampleExplicitLod:
    case spv::OpImageRead:
      return first(2);
    case spv::OpCopyMemorySized:
    case spv::OpImageWrite:
      return first(3);
    default:
      return all;
  }
}

bool is_access_chain(Word op) {
  return is_between(op, spv::OpAccessChain, spv::OpPtrAccessChain) || op == spv::OpInBoundsPtrAccessChain;
}

bool derives_pointer(Word op) {
  return is_access_chain(op) || is_between(op, spv::OpPtrCastToGeneric, spv::OpBitcast) || op == spv::OpCopyObject ||
         op == spv::OpPtrCastToCrossWorkgroupINTEL || op == spv::OpCrossWorkgroupCastToPtrINTEL;
}

bool only_looks_at_pointer(const Instruction& instruction, const Symbols& symbols) {
  const spv::Op op = instruction.op;
  const auto function = symbols.opencl_function(instruction);
  return function == OpenCLLIB::Printf || function == OpenCLLIB::Prefetch || op == spv::OpLifetimeStart ||
         op == spv::OpLifetimeStop || op == spv::OpGenericPtrMemSemantics || op == spv::OpGroupWaitEvents ||
         op == spv::OpRestoreMemoryINTEL || is_between(op, spv::OpPtrEqual, spv::OpPtrDiff) ||
         is_between(op, spv::OpIEqual, spv::OpSLessThanEqual);
}

bool is_atomic(spv::Op op) {
  return is_between(op, spv::OpAtomicLoad, spv::OpAtomicXor) || op == spv::OpAtomicFlagTestAndSet ||
         op == spv::OpAtomicFlagClear || op == spv::OpAtomicFMinEXT || op == spv::OpAtomicFMaxEXT ||
         op == spv::OpAtomicFAddEXT;
}

bool is_barrier(spv::Op op) {
  return op == spv::OpControlBarrier || op == spv::OpControlBarrierArriveINTEL || op == spv::OpControlBarrierWaitINTEL;
}

bool accesses_image(spv::Op op) { return op == spv::OpImageRead || op == spv::OpImageWrite; }

Collective collective_of(const Instruction& instruction, const Symbols& symbols) {
  const spv::Op op = instruction.op;
  if (is_between(op, spv::OpSubgroupShuffleINTEL, spv::OpSubgroupImageBlockWriteINTEL)) return {.of_sub_group = true};
  const bool has_scope = is_barrier(op) || is_between(op, spv::OpGroupAsyncCopy, spv::OpGroupSMax) ||
                         is_between(op, spv::OpGroupNonUniformElect, spv::OpGroupNonUniformQuadSwap) ||
                         is_between(op, spv::OpGroupIMulKHR, spv::OpGroupLogicalXorKHR) ||
                         op == spv::OpGroupNonUniformRotateKHR;
  if (!has_scope) return {};
  const auto scope = symbols.integer(instruction[0]);
  return {scope != spv::ScopeSubgroup, !scope || scope == spv::ScopeSubgroup, instruction[0]};
}

}  // namespace clsan::compiler::spirv
