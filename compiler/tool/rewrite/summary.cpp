#include "compiler/tool/rewrite/summary.h"

namespace clsan::compiler {

void FunctionSummary::add(const FunctionSummary& other) {
  relies_on_group |= other.relies_on_group;
  knows_all_origins &= other.knows_all_origins;
  resolves |= other.resolves;
  checks_arrays |= other.checks_arrays;
  asks_local_id |= other.asks_local_id;
}

void FunctionSummary::describe(TwinKernelInfo& kernel) const {
  kernel.relies_on_group = relies_on_group;
  kernel.knows_all_origins = knows_all_origins;
  kernel.gains_from_group = checks_arrays && asks_local_id;
}

}  // namespace clsan::compiler
