#include "compiler/tool/analysis/effects.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {

using namespace clang;

const Effects& EffectCache::of(const Stmt* statement) {
  const auto [entry, is_new] = known_.try_emplace(statement);
  if (is_new) gather(statement, false, false, entry->second);
  return entry->second;
}

void EffectCache::gather(const Stmt* node, bool in_loop, bool in_switch, Effects& effects) {
  if (!node) return;
  if (const auto* binary = dyn_cast<BinaryOperator>(node)) {
    if (binary->isAssignmentOp()) effects.assigned.insert(named_variable(binary->getLHS()));
  } else if (const auto* unary = dyn_cast<UnaryOperator>(node)) {
    if (unary->isIncrementDecrementOp()) effects.assigned.insert(named_variable(unary->getSubExpr()));
    if (unary->getOpcode() == UO_AddrOf) effects.aliased.insert(named_variable(unary->getSubExpr()));
  } else if (const auto* call = dyn_cast<CallExpr>(node)) {
    const FunctionDecl* callee = call->getDirectCallee();
    const FunctionDecl* helper = called_helper(*call);
    effects.halts |= !callee || callee->isNoReturn() || (helper && of(helper->getBody()).halts);
  } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(node)) {
    for (const Expr* output : assembly->outputs()) effects.aliased.insert(named_variable(output->IgnoreParenCasts()));
    const StringRef text = assembly->getAsmString()->getString();
    effects.halts |= text.contains("exit") || text.contains("trap");
    effects.leaves |= text.contains("ret") || text.contains("bra") || assembly->isAsmGoto();
  }
  effects.breaks |= isa<BreakStmt>(node) && !in_loop && !in_switch;
  effects.continues |= isa<ContinueStmt>(node) && !in_loop;
  effects.leaves |= effects.halts || isa<ReturnStmt, GotoStmt, IndirectGotoStmt>(node);

  in_loop |= isa<ForStmt, WhileStmt, DoStmt>(node);
  in_switch |= isa<SwitchStmt>(node);
  for (const Stmt* child : node->children()) gather(child, in_loop, in_switch, effects);
}

}  // namespace clsan::compiler
