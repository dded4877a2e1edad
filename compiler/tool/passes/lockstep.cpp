// Makes the lanes of a warp meet again after each branch of a kernel that may rely on lockstep. This finds nothing: it
// keeps deep twins right on NVIDIA, where lanes that wait at the end of a branch go on alone once the others are in the
// retry loop of shadow memory.
//
//   if (lane == 0) *start = n;        becomes, in effect,        lanes = active(); if (lane == 0) ...; wait_for(lanes);
//
// A lane that never came to the wait would hang the others, so a branch is left alone if it has a jump out, a barrier,
// a helper, or a loop that may be waiting for another lane.

#include "compiler/tool/analysis/call_graph.h"
#include "compiler/tool/analysis/synchronisation.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

bool parts_lanes(const clang::Stmt& statement) {
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement);
  if (const auto* value = llvm::dyn_cast<clang::Expr>(&statement)) {
    const bool is_number = value->getType()->isArithmeticType() || value->getType()->isVectorType();
    return is_number && (llvm::isa<clang::ConditionalOperator>(value) || (binary && binary->isLogicalOp()));
  }
  return llvm::isa<clang::IfStmt, clang::SwitchStmt>(statement) || body_of(&statement);
}

bool may_hold_lanes_up(const clang::Stmt& statement, const ModuleSummary& module) {
  bool may_hold_up = module.has_barrier(&statement);
  for_each_node(&statement, [&](const clang::Stmt* part) {
    const auto* call = llvm::dyn_cast<clang::CallExpr>(part);
    const clang::FunctionDecl* callee = call ? call->getDirectCallee() : nullptr;
    may_hold_up = may_hold_up || (callee && (callee->hasBody() || module.reached.contains(link_name(*callee)))) ||
                  (body_of(part) && reads_signals(*part));
  });
  return may_hold_up;
}

class LockstepPass final : public Pass {
 public:
  void begin(FunctionContext& function) override {
    applies_ = find_synchronisation(function.declaration).may_rely_on_lockstep() ||
               function.unit.module.may_rely_on_lanes(function.declaration.getBody());
  }

  void before(FunctionContext& /*function*/, const clang::Stmt& /*statement*/) override {
    accesses_before_.push_back(accesses_);
  }

  std::optional<Code> guard(FunctionContext& /*function*/, GuardedAccess& access) override {
    accesses_ += access.shadow.has_value();
    return std::nullopt;
  }

  void after(FunctionContext& function, const clang::Stmt& statement) override {
    const bool updates_cells = accesses_before_.pop_back_val() != accesses_;
    if (!applies_ || !updates_cells || !parts_lanes(statement)) return;
    const Effects& effects = function.unit.effects.of(&statement);
    if (effects.jumps() || effects.has_labels || may_hold_lanes_up(statement, function.unit.module)) return;

    const Code lanes = function.fresh("lanes");
    const Code note = code::saved(lanes, code::call("clsan_lanes_to_keep_in_step", code::kContext));
    const Code wait = code::call("clsan_keep_in_step", code::kContext, lanes) + "; ";
    if (const auto* expression = llvm::dyn_cast<clang::Expr>(&statement)) {
      const Code value = function.fresh("value");
      function.replace(expression, note + code::saved(value, function.text(expression)) + wait + value);
    } else {
      function.surround(function.with_attributes(&statement), note, wait);
    }
  }

 private:
  bool applies_ = false;
  std::size_t accesses_ = 0;
  llvm::SmallVector<std::size_t> accesses_before_;  ///< For each statement that the walk is in.
};

}  // namespace

std::unique_ptr<Pass> make_lockstep_pass(const PassInputs& /*inputs*/) { return std::make_unique<LockstepPass>(); }

}  // namespace clsan::compiler
