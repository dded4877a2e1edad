// Each access that may leave its memory goes behind a branch, which splits its block:
//
//   %x = OpLoad %p       becomes            %ok = clsan_spirv_check(site, READ, bounds of %p, address of %p, 4, 4)
//                                           OpBranchConditional %ok %good %bad
//                                   %good:  %loaded = OpLoad %p
//                                   %next:  %x = OpPhi %loaded %good, null %bad

#include "compiler/spirv/guards.h"

#include <algorithm>

#include "device/abi/arguments.h"

namespace clsan::compiler::spirv {
namespace {

using AccessExtent = MemoryAccess::Extent;

// A driver's compiler takes long over the store of a large array.
constexpr std::uint64_t kMostZeroedBytes = 256;

bool is_in_variable(const MemoryAccess& access, const DataFlow& flow) {
  const Root root = flow.root_of(access.pointer);
  const std::uint64_t limit = flow.size_of_object(root.id);
  return access.extent == AccessExtent::fixed && access.index == 0 && root.offset >= 0 && access.size <= limit &&
         static_cast<std::uint64_t>(*root.offset) <= limit - access.size;
}

Site site_for(const MemoryAccess& access, const Symbols& symbols) {
  return {.reads = access.reads,
          .writes = access.writes,
          .size = access.size,
          .alignment = access.alignment,
          .element_type = symbols.type_name(access.element),
          .element_size = symbols.layout(access.element).size,
          .is_atomic = access.is_atomic,
          .is_volatile = access.is_volatile,
          .is_async_copy = access.extent == AccessExtent::async_copy};
}

class InstructionGuard {
 public:
  InstructionGuard(const Instruction& instruction, FunctionEditor& function)
      : it_(instruction), function_(function), builder_(function.builder), before_(function.before(instruction)) {}

  /// Returns false if there is nothing to do for it.
  bool prepare(GuardedAccess& access, Provenance& provenance) {
    const Symbols& symbols = function_.symbols;
    if (function_.flow.is_built_in(function_.flow.root_of(access.pointer).id)) return false;
    access.is_proven = access.size != 0 && is_in_variable(access, function_.flow);
    if (access.is_proven && !(function_.context.twin.is_deep && may_have_cells(access.pointer, function_)))
      return false;
    if (access.size == 0 || provenance.is_unknown(access.pointer) ||
        (has_value() && !symbols.layout(it_.type).has_null)) {
      function_.summary.has_unchecked = true;
      function_.summary.has_unseen_writes |= access.writes && may_have_cells(access.pointer, function_);
      return false;
    }
    access.site = function_.context.add_site(site_for(access, symbols), function_.definition, it_, access.pointer);
    access.bounds = provenance.bounds_of(access.pointer);
    access.address = before_.address_of(access.pointer);
    if (access.index != 0) {
      const Id offset =
          before_.number(spv::OpIMul, {before_.number_from(access.index), builder_.number(access.index_bytes)});
      access.address = before_.number(spv::OpIAdd, {access.address, offset});
    }
    if (access.count != 0) access.count = before_.number_from(access.count);
    access.stride = access.stride != 0 ? before_.number_from(access.stride) : builder_.number(1);
    return true;
  }

  void check(const GuardedAccess& access) {
    if (access.is_proven) return;
    const unsigned use = (access.reads ? abi::CLSAN_READ : 0) | (access.writes ? abi::CLSAN_WRITE : 0);
    const Ids common = Ids{builder_.number(access.site), builder_.number(use)} + access.bounds +
                       Ids{access.address, builder_.number(access.size)};
    Id passed = 0;
    switch (access.extent) {
      case AccessExtent::fixed:
        passed = before_.ask("check", common + Ids{builder_.number(access.alignment)});
        break;
      case AccessExtent::counted:
        passed = before_.ask("check_row", common + Ids{access.count});
        break;
      case AccessExtent::block:
        function_.summary.moves_blocks = true;
        passed =
            before_.ask("check_row", common + Ids{before_.ask("elements_in_block", {builder_.number(access.lanes)})});
        break;
      case AccessExtent::async_copy:
        passed = before_.ask("check_copy", common + Ids{access.count, access.stride});
    }
    (access.writes ? may_write_ : may_read_) = before_.is_not_zero(passed);
  }

  void leave_out_if_bad(const MemoryAccess& first) {
    if (may_read_ == 0 && may_write_ == 0) return;
    Code code = function_.in_place_of(it_);
    if (first.extent == AccessExtent::async_copy) return copy_nothing_if_bad(code);
    const auto perform = [&] {
      Instruction same = it_;
      if (has_value()) builder_.move_decorations(it_.result, same.result = builder_.fresh());
      code.add(same);
      return same.result;
    };
    const auto skip = [&] { return has_value() ? builder_.null(it_.type) : 0; };
    if (!first.writes || may_read_ == 0)
      return code.branch(may_read_ | may_write_, perform, skip, has_value() ? it_.type : 0, it_.result);
    const auto copy_or_zero = [&] {
      code.branch(may_read_, perform, [&] { return store_zeros(code, first); });
      return Id{0};
    };
    may_write_ == 0 ? void(copy_or_zero()) : code.branch(may_write_, copy_or_zero, skip);
  }

 private:
  [[nodiscard]] bool has_value() const { return it_.type != 0 && function_.symbols[it_.type].op != spv::OpTypeVoid; }

  /// The whole group has to make the copy, and to wait for its event.
  void copy_nothing_if_bad(Code& code) {
    Instruction copy = it_;
    const Id type = function_.symbols.type_of(it_[3]);
    for (const Id condition : {may_read_, may_write_}) {
      if (condition != 0) copy.operands[3] = code.value(spv::OpSelect, type, {condition, copy[3], builder_.null(type)});
    }
    code.add(std::move(copy));
  }

  Id store_zeros(Code& code, const MemoryAccess& target) {
    if (target.extent != AccessExtent::fixed || target.size == 0 || target.size > kMostZeroedBytes) return 0;
    builder_.require(spv::CapabilityInt8);
    const Id bytes =
        builder_.type(spv::OpTypeArray, {builder_.type(spv::OpTypeInt, {8, 0}), builder_.number(target.size)});
    const Word storage = function_.symbols[function_.symbols.type_of(target.pointer)][0];
    const Id pointer =
        code.value(spv::OpBitcast, builder_.type(spv::OpTypePointer, {storage, bytes}), {target.pointer});
    code.add({.op = spv::OpStore, .operands = {pointer, builder_.null(bytes), spv::MemoryAccessAlignedMask, 1}});
    return 0;
  }

  const Instruction& it_;
  FunctionEditor& function_;
  Builder& builder_;
  Code before_;
  Id may_read_ = 0;  ///< A condition, or 0 if none is needed. An update has only the next one.
  Id may_write_ = 0;
};

}  // namespace

bool may_have_cells(Id pointer, const FunctionEditor& function) {
  const Id root = function.flow.root_of(pointer).id;
  const Space space = function.symbols.space_of(root);
  return function.symbols[root].op == spv::OpVariable ? space == Space::local : space != Space::private_memory;
}

std::vector<GuardedAccess> guard(const Instruction& instruction, FunctionEditor& function, Provenance& provenance) {
  std::vector<GuardedAccess> guarded;
  const std::vector<MemoryAccess> accesses = accesses_of(instruction, function.symbols);
  if (accesses.empty()) return guarded;
  InstructionGuard guard(instruction, function);
  for (const MemoryAccess& each : accesses) {
    GuardedAccess access{each, &instruction};
    if (guard.prepare(access, provenance)) guard.check(guarded.emplace_back(std::move(access)));
  }
  guard.leave_out_if_bad(accesses[0]);
  return guarded;
}

}  // namespace clsan::compiler::spirv
