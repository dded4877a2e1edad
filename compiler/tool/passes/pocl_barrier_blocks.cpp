// Gives each barrier a basic block of its own, to which only one simple branch leads. This finds nothing: PoCL 5 and 6
// crash if a branch whose sides both end in branches leads straight to a barrier in a loop, and checks are branches:
//
//   for (...) { if (i < n) tile[l] = in[i]; else tile[l] = 0; barrier(...); }
//
// Other versions do not get this pass, because PoCL 7 miscompiles some kernels that have the extra branch.

#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

class PoclBarrierBlocksPass final : public Pass {
 public:
  void call(FunctionContext& function, const clang::CallExpr& call, const Builtin* builtin) override {
    if (builtin && builtin->synchronises() && call.getType()->isVoidType())
      function.replace(&call, "CLSAN_BEFORE_BARRIER; " + function.text(&call));
  }

  [[nodiscard]] Code macros(const Twin& /*twin*/) const override { return code::define("CLSAN_BARRIER_BLOCKS", true); }
};

}  // namespace

std::unique_ptr<Pass> make_pocl_barrier_blocks_pass(const PassInputs& /*inputs*/) {
  return std::make_unique<PoclBarrierBlocksPass>();
}

}  // namespace clsan::compiler
