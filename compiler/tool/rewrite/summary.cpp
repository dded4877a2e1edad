#include "compiler/tool/rewrite/summary.h"

namespace clsan::compiler {

void FunctionSummary::add(const FunctionSummary& other) {
  relies_on_group |= other.relies_on_group;
  has_unchecked_accesses |= other.has_unchecked_accesses;
  resolves |= other.resolves;
  resolves_in_global |= other.resolves_in_global;
  exposes_addresses |= other.exposes_addresses;
  has_unlisted_locals |= other.has_unlisted_locals;
  checks_arrays |= other.checks_arrays;
  asks_local_id |= other.asks_local_id;
}

void FunctionSummary::describe(TwinKernelInfo& kernel) const {
  kernel.relies_on_group = relies_on_group;
  kernel.knows_all_origins = !has_unchecked_accesses && !resolves;
  kernel.sees_all_writes = !has_unchecked_accesses && !(resolves && has_unlisted_locals);
  kernel.takes_allocations = resolves_in_global;
  kernel.exposes_addresses = exposes_addresses;
  kernel.gains_from_group = checks_arrays && asks_local_id;
}

}  // namespace clsan::compiler
