// Makes a deep twin quicker to build, with one call for the bounds, the cells and the poison of an access.
// For `x = in[i]` that is, in effect,
//
//   if (clsan_guard(clsan, site_and_size, CLSAN_READ, bounds_of_in, &in[i], 1, 0))
//       poison_of_x = clsan->loaded, x = in[i];
//
// device/compact.cl has the functions.

#include "compiler/tool/passes/compact.h"

#include <bit>

#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/passes/lean.h"
#include "compiler/tool/passes/table.h"
#include "device/abi/compact.h"
#include "device/abi/shadow.h"

namespace clsan::compiler {
namespace {

clang::QualType type_of(const MemoryAccess& access) { return access.whole.isNull() ? access.element : access.whole; }

std::uint64_t lane_size_of(const MemoryAccess& access, const clang::ASTContext& context) {
  const auto* vector = type_of(access)->getAs<clang::VectorType>();
  return size_of(vector ? vector->getElementType() : type_of(access), context);
}

class CompactPass final : public Pass {
 public:
  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (!has_compact_guard(function, access)) return std::nullopt;
    const ShadowUpdate& update = *access.shadow;
    const std::uint64_t lane_size = lane_size_of(access, function.ast);
    std::uint32_t lanes = 0;
    for (std::uint64_t lane = 0; lane * lane_size < access.size; ++lane)
      lanes |= update.used.empty() || update.used[lane * lane_size] ? 1U << lane : 0;
    const std::uint32_t flags = (llvm::is_contained(update.used, false) ? abi::CLSAN_GUARD_SKIPS : 0) |
                                (update.finds_poison ? abi::CLSAN_GUARD_LOADS : 0);
    const Code how =
        code::join(update.how, " | ") + " | " + code::spell(std::countr_zero(lane_size) << abi::CLSAN_UNIT_SHIFT);
    const Code word = code::call("clsan_pack_guard", access.site | flags, how, access.size, lanes);
    const Code guard =
        code::call("clsan_guard", code::kContext, word, access.use(), access.bounds, access.address,
                   access.is_proven ? 1 : alignment_to_check(access, function.unit.module), update.value_hash);
    return update.then.empty() ? guard : "(" + guard + " && (" + code::join(update.then, ", ") + ", true))";
  }

  [[nodiscard]] Code kernel_prologue(const clang::FunctionDecl& /*kernel*/) const override {
    return "clsan_Common clsan_common;\n" + code::call("clsan_begin_calls", code::kContext, "&clsan_common") + ";\n";
  }

  [[nodiscard]] Code macros(const Twin& twin) const override {
    return code::define("CLSAN_COMPACT", true) +
           code::define("CLSAN_HAS_ONLY_BUFFERS", llvm::none_of(twin.kernels, std::mem_fn(&TwinKernelInfo::shares)));
  }
};

}  // namespace

// Other accesses are rare, and need more than the word of device/abi/compact.h to describe them.
bool has_compact_guard(const FunctionContext& function, const GuardedAccess& access) {
  if (!function.unit.request.is_compact() || !access.shadow || type_of(access)->isAggregateType()) return false;
  const std::uint64_t lane_size = lane_size_of(access, function.ast);
  const bool marks_fourth_lane =
      access.writes && access.swizzled.empty() && size_of(type_of(access), function.ast) > access.size;
  return std::has_single_bit(lane_size) && lane_size <= abi::kLargestGuardedLane &&
         access.size <= lane_size * abi::kMostGuardedLanes && !marks_fourth_lane;
}

std::unique_ptr<Pass> make_compact_pass(const PassInputs& /*inputs*/) { return std::make_unique<CompactPass>(); }

}  // namespace clsan::compiler
