#include "compiler/tool/rewrite/summary.h"

namespace clsan::compiler {
namespace {

constexpr std::size_t kMostChecksOfShortKernel = 6;

void add_space(Traits::Space& to, const Traits::Space& from) {
  to.use.finest_access = std::min(to.use.finest_access, from.use.finest_access);
  to.use.is_synchronised_by_hand |= from.use.is_synchronised_by_hand;
  to.use.compares_and_swaps |= from.use.compares_and_swaps;
  to.has_atomics_or_volatiles |= from.has_atomics_or_volatiles;
  to.order.acquires |= from.order.acquires;
  to.order.releases |= from.order.releases;
}

}  // namespace

void Traits::add(const Traits& other) {
  relies_on_group |= other.relies_on_group;
  knows_all_origins &= other.knows_all_origins;
  resolves |= other.resolves;
  checks_arrays |= other.checks_arrays;
  asks_local_id |= other.asks_local_id;
  checks += other.checks;
  add_space(global, other.global);
  add_space(local, other.local);
  uses_local_memory |= other.uses_local_memory;
  has_barriers |= other.has_barriers;
  has_fences |= other.has_fences;
  uses_value_of_atomic |= other.uses_value_of_atomic;
  skippable_barriers += other.skippable_barriers;
  may_part |= other.may_part;
  has_votes |= other.has_votes;
  is_foreseeable &= other.is_foreseeable;
}

void Traits::for_spaces_of(clang::QualType pointee, llvm::function_ref<void(Space&)> change) {
  if (pointee.isNull()) return;
  const clang::LangAS space = pointee.getAddressSpace();
  if (space == clang::LangAS::opencl_global || space == clang::LangAS::opencl_generic) change(global);
  if (space == clang::LangAS::opencl_local || space == clang::LangAS::opencl_generic) change(local);
}

void Traits::describe(TwinKernelInfo& kernel) const {
  const auto use_of = [&](const Space& space) {
    SpaceUse use = space.use;
    use.is_synchronised_by_hand |= has_fences && space.has_atomics_or_volatiles;
    use.is_synchronised_by_hand |= space.order.releases && space.order.acquires && uses_value_of_atomic;
    return use;
  };
  kernel.relies_on_group = relies_on_group;
  kernel.knows_all_origins = knows_all_origins;
  kernel.gains_from_group = checks_arrays && asks_local_id;
  kernel.is_short = checks <= kMostChecksOfShortKernel && !has_barriers;
  kernel.global = use_of(global);
  kernel.local = use_of(local);
  kernel.shares = uses_local_memory || has_barriers;
}

}  // namespace clsan::compiler
