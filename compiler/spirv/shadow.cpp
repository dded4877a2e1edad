// Tells shadow memory of each access and each barrier, as the passes `shadow`, `races` and `uninit` do for source.

#include "compiler/spirv/shadow.h"

#include <algorithm>

#include "compiler/spirv/poison.h"
#include "device/abi/poison.h"
#include "device/abi/shadow.h"

namespace clsan::compiler::spirv {
namespace {

constexpr Word kAllMemory =
    Word{spv::MemorySemanticsWorkgroupMemoryMask} | spv::MemorySemanticsCrossWorkgroupMemoryMask;
constexpr Word kAnyOrder = Word{spv::MemorySemanticsAcquireMask} | spv::MemorySemanticsReleaseMask |
                           spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsSequentiallyConsistentMask;

bool compares(spv::Op op) { return op == spv::OpAtomicCompareExchange || op == spv::OpAtomicCompareExchangeWeak; }

/// Whether an atomic is of a sort that kernels use for little else than to synchronise.
bool is_signal(spv::Op op) {
  return op == spv::OpAtomicLoad || op == spv::OpAtomicExchange || op == spv::OpAtomicFlagTestAndSet;
}

class ShadowTracker {
 public:
  explicit ShadowTracker(FunctionEditor& function)
      : function_(function), symbols_(function.symbols), builder_(function.builder), poison_(function) {}

  void track(const std::vector<GuardedAccess>& accesses) {
    for (const GuardedAccess& access : accesses) {
      if (is_source(access)) poison_.add_source(*access.instruction);
    }
    poison_.spread();
    for (const GuardedAccess& access : accesses) {
      Code code = function_.before(*access.instruction);
      for (const Id operand : {access.pointer, access.index}) {
        if (poison_.of(operand) != 0)
          code.call("use",
                    {builder_.number(abi::clsan_pack_use(access.site, abi::CLSAN_AS_ADDRESS)), poison_.of(operand)});
      }
      if (may_have_cells(access.pointer, function_)) track(code, access);
    }
    for (const Instruction& instruction : function_.body()) note_synchronisation(instruction);
  }

 private:
  [[nodiscard]] bool is_source(const GuardedAccess& access) const {
    return !access.writes && access.extent == MemoryAccess::Extent::fixed && access.instruction->result != 0 &&
           may_have_cells(access.pointer, function_);
  }

  /// An optimiser may load a variable that is certain to be there before it knows whether the value is wanted.
  [[nodiscard]] bool may_be_speculative(const GuardedAccess& access) const {
    const auto chooses = [](const Instruction* user) {
      return user->op == spv::OpSelect || user->op == spv::OpLogicalAnd || user->op == spv::OpLogicalOr;
    };
    return access.is_proven &&
           std::ranges::any_of(function_.flow.users_of(access.instruction->result), [&](const Instruction* user) {
             return chooses(user) || std::ranges::any_of(function_.flow.users_of(user->result), chooses);
           });
  }

  [[nodiscard]] unsigned how(const GuardedAccess& access) const {
    const spv::Op op = access.instruction->op;
    if (!access.writes) return access.is_atomic || may_be_speculative(access) ? 0 : abi::CLSAN_PLAIN_READ;
    const bool needs_old_value = access.reads && op != spv::OpAtomicExchange;
    return (access.is_atomic ? abi::CLSAN_ATOMIC : abi::CLSAN_PLAIN_WRITE) | +abi::CLSAN_SETS |
           (needs_old_value ? abi::CLSAN_NEEDS : 0);
  }

  [[nodiscard]] unsigned alignment_of(const GuardedAccess& access) const {
    if (access.extent != MemoryAccess::Extent::fixed || !abi::is_aligned(access.size, access.alignment)) return 0;
    const Space space = symbols_.space_of(function_.flow.root_of(access.pointer).id);
    if (space == Space::generic) return 0;
    return space == Space::local ? abi::CLSAN_ALIGNED_IN_GROUP : abi::CLSAN_ALIGNED_IN_BUFFER;
  }

  /// A number that is the same for equal values. It is 0 for a value of another sort than a number or a vector.
  Id bits_of(Code& code, Id value) {
    const Id type = value != 0 ? symbols_.type_of(value) : 0;
    if (value == 0 || symbols_.built_in_name(type).empty()) return 0;
    const Instruction& lane = symbols_[symbols_.lane_of(type)];
    if (lane[0] == 16) builder_.require(spv::CapabilityInt16);
    const Id integer = builder_.type(spv::OpTypeInt, {lane[0], 0});
    Id bits = builder_.number(0);
    for (Word index = 0; index < symbols_.lanes_of(type); ++index) {
      Id part = type == lane.result ? value : code.value(spv::OpCompositeExtract, lane.result, {value, index});
      if (lane.result != integer) part = code.value(spv::OpBitcast, integer, {part});
      if (integer != builder_.number_type()) part = code.number(spv::OpUConvert, {part});
      bits = code.number(spv::OpIAdd, {code.number(spv::OpIMul, {bits, builder_.number(31)}), part});
    }
    return bits;
  }

  void track(Code& code, const GuardedAccess& access) {
    note_granule(access);
    const Id site = builder_.number(access.site);
    const Id size = builder_.number(access.size);
    const Id zero = builder_.number(0);
    const Ids common = Ids{site, builder_.number(how(access) | alignment_of(access))} + access.bounds;
    switch (access.extent) {
      case MemoryAccess::Extent::async_copy:
        return code.call("track_copy", common + Ids{access.address, size, access.count, access.stride});
      case MemoryAccess::Extent::counted:
        return code.call("track", common + Ids{access.address, access.count, zero, zero});
      case MemoryAccess::Extent::block:
        for (std::uint32_t lane = 0; lane < access.lanes; ++lane) {
          const Id offset = code.number(spv::OpIMul, {code.ask("place_in_block", {builder_.number(lane)}), size});
          code.call("track", common + Ids{code.number(spv::OpIAdd, {access.address, offset}), size, zero, zero});
        }
        return;
      case MemoryAccess::Extent::fixed:
        const Id bits = bits_of(code, access.stored);
        code.call("track", common + Ids{access.address, size, bits != 0 ? bits : zero, builder_.number(bits != 0)});
    }
    const Ids place = Ids{site} + access.bounds + Ids{access.address, size};
    if (is_source(access)) code.ask("loaded", place, poison_.of(access.instruction->result));
    if (const Id stored = poison_.of(access.stored)) code.call("stored", place + Ids{stored});
  }

  void note_granule(const GuardedAccess& access) {
    FunctionSummary& summary = function_.summary;
    const auto finest = abi::granule_of(access.size, access.alignment);
    const Space space = symbols_.space_of(function_.flow.root_of(access.pointer).id);
    if (space != Space::local) summary.finest_global = std::min(summary.finest_global, finest);
    if (space == Space::local || space == Space::generic) summary.finest_local = std::min(summary.finest_local, finest);
    summary.has_volatiles |= access.is_volatile;
    summary.has_atomics_or_volatiles |= access.is_volatile || access.is_atomic;
  }

  [[nodiscard]] bool may_order(Id semantics) const {
    return (symbols_.integer(semantics).value_or(kAnyOrder) & kAnyOrder) != 0;
  }

  void note_synchronisation(const Instruction& it) {
    FunctionSummary& summary = function_.summary;
    if (is_atomic(it.op)) {
      summary.compares_and_swaps |= compares(it.op);
      summary.signals |= !function_.flow.users_of(it.result).empty() && (is_signal(it.op) || may_order(it[2]));
    }
    summary.has_fences |= it.op == spv::OpMemoryBarrier;
    const Collective collective = collective_of(it, symbols_);
    if ((!collective.of_work_group && !collective.of_sub_group) || it.op == spv::OpGroupAsyncCopy) return;
    summary.has_sub_group_barriers |= collective.of_sub_group;
    Code code = function_.before(it);
    const Id site = builder_.number(function_.context.add_site({}, function_.definition, it));
    if (it.op == spv::OpGroupWaitEvents) return code.call("await_copies", {site});
    // SYCL's group algorithms rely on the other collectives to order memory too.
    code.call("arrive",
              {site, collective.scope != 0 ? code.number_from(collective.scope) : builder_.number(spv::ScopeSubgroup),
               is_barrier(it.op) ? code.number_from(it[2]) : builder_.number(kAllMemory)});
  }

  FunctionEditor& function_;
  const Symbols& symbols_;
  Builder& builder_;
  Poison poison_;
};

}  // namespace

void track_in_shadow_memory(FunctionEditor& function, const std::vector<GuardedAccess>& accesses) {
  ShadowTracker(function).track(accesses);
}

}  // namespace clsan::compiler::spirv
