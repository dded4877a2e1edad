// Keeps shadow memory up to date for the passes `uninit` and `races`. They say what an access means, in its
// ShadowUpdate, and this pass makes one call of that. For `tile[i] = x` it is, in effect,
//
//   clsan_track(clsan, site, CLSAN_SETS | CLSAN_PLAIN_WRITE, bounds_of_tile, &tile[i], 4, all_bytes, hash_of_x, false)
//
// It also tells the host how fine the granules must be, and which local variables need cells. device/shadow.cl has the
// functions that it calls.

#include <bit>

#include "compiler/tool/analysis/synchronisation.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/passes/compact.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/built_ins.h"
#include "device/abi/shadow.h"

namespace clsan::compiler {
namespace {

constexpr std::uint64_t kMaskBits = 64;
using abi::kWordBytes;

/// The bytes that an access uses. Bit i stands for those from i << unit.
struct ByteMask {
  std::uint64_t bits = UINT64_MAX;
  unsigned unit = 0;
};

ByteMask mask_for(const std::vector<bool>& used) {
  if (!llvm::is_contained(used, false)) return {};
  ByteMask mask{.unit = static_cast<unsigned>(std::bit_width((used.size() - 1) / kMaskBits))};
  for (std::size_t byte = 0; byte < used.size(); ++byte) {
    if (!used[byte]) mask.bits &= ~(std::uint64_t{1} << (byte >> mask.unit));
  }
  return mask;
}

/// A whole 3-vector that is written leaves no part of its 16 bytes uninitialised.
Code size_in_shadow(const GuardedAccess& access, const clang::ASTContext& context) {
  const bool writes_all_lanes = access.writes && !access.reads && access.swizzled.empty() && !access.whole.isNull();
  const std::uint64_t whole = writes_all_lanes ? size_of(access.whole, context) : 0;
  if (whole <= access.size) return code::spell(access.size);
  return "!" + code::call("clsan_is_outside", access.bounds, access.address, whole) + " ? " + code::spell(whole) +
         " : " + code::spell(access.size);
}

bool names_local_memory(const clang::FunctionDecl& function) {
  bool names_it = llvm::any_of(function.parameters(), [](const clang::ParmVarDecl* parameter) {
    return parameter->getType()->isPointerType() && is_in_local_memory(parameter->getType()->getPointeeType());
  });
  for_each_node(function.getBody(), [&](const clang::Stmt* part) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(part);
    names_it |= name && is_in_local_memory(name->getDecl()->getType());
  });
  return names_it;
}

class ShadowPass final : public Pass {
 public:
  explicit ShadowPass(const TwinRequest& request)
      : inlines_shortcuts_(!request.precedes_faster_twin), is_lean_(request.is_lean()) {}

  void begin(FunctionContext& function) override {
    offsets_.clear();
    variable_ends_[function.name].clear();
    summaries_[function.name].add({.has_local_memory = names_local_memory(function.declaration)});
  }

  // Of the memory that a twin can prove things about, only local variables have cells.
  [[nodiscard]] bool guards_proven(clang::QualType element) const override { return is_in_local_memory(element); }

  void extend_bounds(FunctionContext& function, const clang::VarDecl& variable, Code& bounds) override {
    if (is_lean_ || !is_in_local_memory(variable.getType())) return;
    if (function.is_oversized(&variable)) return summaries_[function.name].add({.has_oversized_variables = true});
    std::vector<std::uint32_t>& ends = variable_ends_[function.name];
    const std::uint32_t start = ends.empty() ? 0 : ends.back();
    const auto [entry, is_new] = offsets_.try_emplace(&variable, start);
    if (is_new) ends.push_back(start + llvm::alignTo(size_of(variable.getType(), function.ast), kWordBytes));
    bounds = code::call("clsan_local_variable", code::kContext, bounds, entry->second);
  }

  /// The condition is always true.
  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (!function.may_have_cells(access.element)) return std::nullopt;
    note_granule(function, access);
    if (!access.shadow) return "1";
    ShadowUpdate& update = *access.shadow;
    const ByteMask mask = mask_for(update.used);
    if (mask.bits == UINT64_MAX && abi::is_aligned(access.size, access.alignment) &&
        may_be_local(access.element) != may_be_global(access.element))
      update.how.emplace_back(may_be_local(access.element) ? "CLSAN_ALIGNED_IN_GROUP" : "CLSAN_ALIGNED_IN_BUFFER");
    if (has_compact_guard(function, access)) return std::nullopt;
    if (mask.unit != 0) update.how.push_back(code::spell(mask.unit << abi::CLSAN_UNIT_SHIFT));
    const Code track = code::call("clsan_track", code::kContext, access.site, code::join(update.how, " | "),
                                  access.bounds, access.address, size_in_shadow(access, function.ast),
                                  code::spell(mask.bits) + "UL", update.value_hash, access.is_outside());
    return update.then.empty() ? track : "(" + track + ", " + code::join(update.then, ", ") + ", true)";
  }

  void guard_copy(FunctionContext& function, BuiltinCall& copy, llvm::ArrayRef<CopySide> sides) override {
    for (const CopySide& side : sides) {
      if (!function.may_have_cells(side.element)) continue;
      note_granule(function, side);
      const char* how = side.writes ? "CLSAN_PLAIN_WRITE | CLSAN_SETS" : "CLSAN_PLAIN_READ";
      copy.setup += code::call("clsan_track_copy", code::kContext, side.site, how, side.bounds, side.address, side.size,
                               side.count, side.stride) +
                    "; ";
    }
  }

  // The pass `barriers` defines the traits.
  [[nodiscard]] Code kernel_prologue(const clang::FunctionDecl& kernel) const override {
    return code::call("clsan_enter", code::kContext, "clsan_pool", "clsan_cells", "clsan_layout",
                      "CLSAN_TRAITS_OF_" + kernel.getNameAsString()) +
           ";\n";
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& reached) override {
    const Summary all = summaries_.sum(reached);
    kernel.global.finest_access = all.finest_global;
    kernel.local.finest_access = all.finest_local;
    kernel.shares |= all.uses_local_memory && all.has_local_memory;
    kernel.has_oversized_variables = all.has_oversized_variables;
    kernel.local_variables = variable_ends_[kernel.name];
  }

  [[nodiscard]] Code macros(const Twin& twin) const override {
    if (twin.sites.size() > abi::kMostOtherSites) throw Unsupported("it has more than 65,000 accesses");
    const auto has_fine_cells = [&](SpaceUse TwinKernelInfo::* space) {
      return llvm::any_of(twin.kernels, [&](const auto& kernel) { return (kernel.*space).finest_access < kWordBytes; });
    };
    return code::define("CLSAN_INLINES_SHORTCUTS", inlines_shortcuts_) +
           code::define("CLSAN_FINE_IN_BUFFERS", has_fine_cells(&TwinKernelInfo::global)) +
           code::define("CLSAN_FINE_IN_GROUP", has_fine_cells(&TwinKernelInfo::local)) +
           code::define("CLSAN_SITE_BITS", abi::site_bits(twin.sites.size())) +
           code::define("CLSAN_SUB_GROUPS", twin.has_sub_group_barriers);
  }

 private:
  struct Summary {
    void add(const Summary& other) {
      finest_global = std::min(finest_global, other.finest_global);
      finest_local = std::min(finest_local, other.finest_local);
      uses_local_memory |= other.uses_local_memory;
      has_local_memory |= other.has_local_memory;
      has_oversized_variables |= other.has_oversized_variables;
    }

    std::uint32_t finest_global = kWordBytes;  ///< See SpaceUse::finest_access.
    std::uint32_t finest_local = kWordBytes;
    bool uses_local_memory = false;  ///< Any access through a generic pointer may.
    bool has_local_memory = false;
    bool has_oversized_variables = false;
  };

  void note_granule(const FunctionContext& function, const MemoryAccess& access) {
    const std::uint32_t finest = abi::granule_of(access.size, access.alignment);
    if (may_be_global(access.element)) summaries_[function.name].add({.finest_global = finest});
    if (may_be_local(access.element))
      summaries_[function.name].add({.finest_local = finest, .uses_local_memory = true});
  }

  bool inlines_shortcuts_;
  bool is_lean_;  ///< The pass `lean_deep` then gives local variables their cells.
  Summaries<Summary> summaries_;
  /// The local variables of a kernel lie one after another in shadow memory, in the order of their first use.
  std::map<const clang::VarDecl*, std::uint32_t> offsets_;
  std::map<std::string, std::vector<std::uint32_t>> variable_ends_;  ///< By function.
};

}  // namespace

std::unique_ptr<Pass> make_shadow_pass(const PassInputs& inputs) {
  return std::make_unique<ShadowPass>(inputs.request);
}

}  // namespace clsan::compiler
