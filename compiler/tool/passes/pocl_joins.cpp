// Makes all the paths that follow a barrier become one before they go on. This finds nothing: it keeps twins right on
// PoCL, which copies the rest of a kernel for each edge that leads from behind a barrier to code that can also be
// reached without it, and sends a whole group into the copy that its first work-item takes. Checks add such edges:
//
//   for (...) { barrier(...); if (clsan_check(...)) out[i] = x; }                Two edges lead back to the test.
//   for (...) { barrier(...); if (clsan_check(...)) out[i] = x; CLSAN_JOIN; }    Only one does.
//
// CLSAN_JOIN, in device/compilers.cl, is a call that PoCL cannot remove or copy. On other drivers it is nothing.

#include "compiler/tool/analysis/joins.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/deferred_jumps.h"

namespace clsan::compiler {
namespace {

class PoclJoinsPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    plan_ = plan_joins(function.declaration, function.unit.module, function.deferred_jumps, function.regions);
    reserve_jumps(function, plan_);
  }

  // PoCL 5 crashes where a barrier leads straight to a merge of paths or a loop, and a value differs by the way there.
  void call(FunctionContext& function, const clang::CallExpr& call, const Builtin* builtin) override {
    if (builtin && builtin->synchronises() && call.getType()->isVoidType())
      function.replace(&call, function.text(&call) + "; " + code::kJoin);
  }

  void after(FunctionContext& function, const clang::Stmt& statement) override {
    defer_if_planned(function, plan_, statement);
    if (const auto region = plan_.by_last.find(&statement); region != plan_.by_last.end())
      function.append(&statement, end_of_region(function, region->second, code::kJoin));
  }

 private:
  JumpPlan plan_;
};

}  // namespace

std::unique_ptr<Pass> make_pocl_joins_pass(const PassInputs& /*inputs*/) { return std::make_unique<PoclJoinsPass>(); }

}  // namespace clsan::compiler
