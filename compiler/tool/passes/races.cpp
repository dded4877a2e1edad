// Finds data races, by giving each access a class for shadow memory: a plain read, a plain write or an atomic. A store
// also gives a hash of its value, since `*found = 1` in many work-items at once is a lesser fault than `*sum = mine`.
// A read of local memory in a read-only interval gets no class, as it cannot race. device/races.cl does the rest.

#include "compiler/tool/analysis/read_only_intervals.h"
#include "compiler/tool/analysis/synchronisation.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

constexpr std::uint64_t kLargestHashed = 128;

Code hash_of(const StoredValue& value) {
  const std::string space =
      value.type.isNull() ? "private" : clang::Qualifiers::getAddrSpaceAsString(value.type.getAddressSpace());
  // Only the generic address space need not be named, and PoCL accepts programs that have it without having it.
  const Code hash = code::call("CLSAN_HASH_OF", space == "__generic" ? "" : space, value.lvalue,
                               std::min(value.size, kLargestHashed));
  return value.is_known.empty() ? hash : "(" + value.is_known + " ? " + hash + " : 0)";
}

class RacesPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    read_only_ = find_read_only_intervals(function.declaration, function.starts_kernel, function.unit.effects);
    synchronisation_[function.name].add(find_synchronisation(function.declaration));
  }

  void before(FunctionContext& /*function*/, const clang::Stmt& statement) override {
    open_intervals_ += read_only_.count(&statement);
  }
  void after(FunctionContext& /*function*/, const clang::Stmt& statement) override {
    open_intervals_ -= read_only_.count(&statement);
  }

  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (!access.shadow) return std::nullopt;
    if (const char* name = class_of(access)) access.shadow->how.emplace_back(name);
    if (access.stored) access.shadow->value_hash = hash_of(*access.stored);
    summaries_[function.name].has_local_atomics |= access.is_atomic && may_be_local(access.element);
    return std::nullopt;
  }

  void guard_copy(FunctionContext& function, BuiltinCall& /*copy*/, llvm::ArrayRef<CopySide> /*sides*/) override {
    summaries_[function.name].has_async_copies = true;
  }

  void summarise(TwinKernelInfo& kernel, const std::set<std::string>& reached) override {
    synchronisation_.sum(reached).describe(kernel);
    const Summary all = summaries_.sum(reached);
    kernel.has_local_atomics = all.has_local_atomics;
    kernel.has_async_copies = all.has_async_copies;
  }

  [[nodiscard]] Code macros(const Twin& twin) const override {
    return code::define("CLSAN_MAY_TRUST_WARPS",
                        llvm::all_of(twin.kernels, std::mem_fn(&TwinKernelInfo::may_trust_warps)));
  }

 private:
  struct Summary {
    void add(const Summary& other) {
      has_local_atomics |= other.has_local_atomics;
      has_async_copies |= other.has_async_copies;
    }

    bool has_local_atomics = false;
    bool has_async_copies = false;
  };

  /// Null for an access that is not followed.
  [[nodiscard]] const char* class_of(const MemoryAccess& access) const {
    if (access.writes) return access.is_atomic ? "CLSAN_ATOMIC" : "CLSAN_PLAIN_WRITE";
    // An atomic load conflicts with nothing but a plain write, and no class stands for that.
    if (access.is_atomic) return nullptr;
    return open_intervals_ > 0 && is_in_local_memory(access.element) ? nullptr : "CLSAN_PLAIN_READ";
  }

  std::set<const clang::Stmt*> read_only_;
  std::size_t open_intervals_ = 0;  ///< How many of those the walk is in.
  Summaries<Synchronisation> synchronisation_;
  Summaries<Summary> summaries_;
};

}  // namespace

std::unique_ptr<Pass> make_races_pass(const PassInputs& /*inputs*/) { return std::make_unique<RacesPass>(); }

}  // namespace clsan::compiler
