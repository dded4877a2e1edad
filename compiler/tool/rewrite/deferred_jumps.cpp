// Writes the code for the DeferredJumps of analysis/jumps.h, which has an example.

#include "compiler/tool/rewrite/deferred_jumps.h"

namespace clsan::compiler {
namespace {

Code name_in(const DeferredJumps& jumps, const Code& stem) {
  return "clsan_" + stem + "_of_" + code::spell(jumps.number);
}

Code jump_to(const FunctionContext& function, JumpTarget target, const Code& result) {
  if (target.kind == JumpTarget::Kind::returning)
    return function.epilogue.empty() ? "return " + result : "goto " + Code(code::kExit);
  if (target.kind == JumpTarget::Kind::going_to) return Code("goto ") + target.label->getName();
  return target.kind == JumpTarget::Kind::breaking ? "break" : "continue";
}

}  // namespace

void reserve_jumps(FunctionContext& function, const JumpPlan& plan) {
  for (const clang::Stmt* jump : llvm::make_first_range(plan.by_jump)) function.deferred_jumps.insert(jump);
  for (const DeferredJumps& jumps : llvm::make_second_range(plan.by_last))
    function.regions = std::max(function.regions, jumps.number + 1);
}

Code pending_target(const DeferredJumps& jumps) { return name_in(jumps, "target"); }

void defer_if_planned(FunctionContext& function, const JumpPlan& plan, const clang::Stmt& statement) {
  const auto found = plan.by_jump.find(&statement);
  if (found == plan.by_jump.end()) return;
  const DeferredJumps& jumps = *found->second;
  const auto target =
      llvm::find_if(jumps.targets, [&](const auto& each) { return each.first == target_of(&statement); });
  const Code postponed = pending_target(jumps) + " = " + code::spell(target - jumps.targets.begin() + 1) + "; goto " +
                         name_in(jumps, "end") + ";";
  const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(&statement);
  if (!exit) {
    function.unit.tokens.replace(&statement, "");
    return function.surround(&statement, "", postponed);
  }
  const clang::QualType type = function.declaration.getReturnType();
  const Code no_bounds =
      type->isPointerType() && is_null(exit->getRetValue(), function.ast) ? "clsan->returned = CLSAN_NULL; " : "";
  function.leave_by(*exit, type->isVoidType() ? "" : no_bounds + name_in(jumps, "result") + " = ", postponed);
}

Code end_of_region(FunctionContext& function, const DeferredJumps& jumps, const Code& first,
                   llvm::function_ref<void(std::size_t, Code&)> decide) {
  const clang::QualType type = function.declaration.getReturnType().getUnqualifiedType();
  const bool returns =
      llvm::is_contained(llvm::make_first_range(jumps.targets), JumpTarget{JumpTarget::Kind::returning});
  const Code result = type->isVoidType() || !returns ? "" : name_in(jumps, "result");
  const Code reset = pending_target(jumps) + " = 0; ";
  function.prologue += "uint " + reset;
  if (!result.empty())
    function.prologue += "__typeof__(" + type.getAsString(function.ast.getPrintingPolicy()) + ") " + result + "; ";

  Code end = name_in(jumps, "end") + ": " + first + "; ";
  if (jumps.waits_for_test) return end + "if (" + pending_target(jumps) + ") continue; ";
  for (const auto& [index, target] : llvm::enumerate(jumps.targets)) {
    const bool is_all_that_is_left = jumps.always_jumps && index + 1 == jumps.targets.size();
    Code condition = is_all_that_is_left ? "1" : pending_target(jumps) + " == " + code::spell(index + 1);
    if (decide) decide(index, condition);
    end += "if (" + condition + ") { " + reset + jump_to(function, target.first, result) + "; } ";
  }
  return end;
}

}  // namespace clsan::compiler
