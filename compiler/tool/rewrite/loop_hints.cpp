// What a twin adds to loops, and the hints that it keeps.

#include <clang/AST/Attr.h>

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

/// As in `i < n`. A test such as `i >= 0` or `text[i] != 0` may hold for ever.
bool counts_to_a_limit(const clang::Expr* condition) {
  const auto* test = condition ? dyn_cast<clang::BinaryOperator>(condition->IgnoreParenImpCasts()) : nullptr;
  if (!test) return false;
  if (test->getOpcode() == clang::BO_LAnd)
    return counts_to_a_limit(test->getLHS()) || counts_to_a_limit(test->getRHS());
  const bool may_wrap = test->getOpcode() == clang::BO_GE && test->getLHS()->getType()->isUnsignedIntegerType();
  return test->isRelationalOp() && named_variable(test->getLHS()) && !may_wrap;
}

/// Clang ignores the attributes between a loop's pragma and the loop, and leaves them out of the syntax tree.
void drop_attributes_before(TokenStream& tokens, std::size_t loop) {
  while (tokens.spelling(loop - 1) == ")") {
    const std::size_t keyword = tokens.opening(loop - 1) - 1;
    if (tokens.spelling(keyword) != "__attribute__" && tokens.spelling(keyword) != "__attribute") return;
    tokens.replace({keyword, loop - 1}, "");
    loop = keyword;
  }
}

/// Empty for a hint that not every driver knows.
std::string pragma_for(const clang::LoopHintAttr& hint, const clang::ASTContext& context) {
  const std::string line = hint.getState() == clang::LoopHintAttr::Disable ? "#pragma unroll 1" : "#pragma unroll";
  if (hint.getOption() == clang::LoopHintAttr::UnrollCount && hint.getValue())
    return line + " " + std::to_string(hint.getValue()->EvaluateKnownConstInt(context).getExtValue());
  return hint.getOption() == clang::LoopHintAttr::Unroll ? line : "";
}

}  // namespace

void FunctionRewriter::end_if_runaway(const clang::Stmt* loop) {
  const clang::Stmt* body = body_of(loop);
  // A pragma cannot be put inside braces, and leaving a loop with a barrier would part the group.
  if (isa<clang::AttributedStmt>(body) || counts_to_a_limit(condition_of(loop))) return;
  const auto* once = dyn_cast<clang::DoStmt>(loop);
  if (unit_.survey.has_barrier(body) || (once && is_null(once->getCond()))) return;
  surround(body, "if (clsan_has_run_away(clsan)) break; ", "");
}

std::string FunctionRewriter::take_loop_hint(const clang::Stmt* loop) {
  const auto* attributed = dyn_cast<clang::AttributedStmt>(parents_.getParent(loop));
  const auto* hint = attributed ? clang::getSpecificAttr<const clang::LoopHintAttr>(attributed->getAttrs()) : nullptr;
  if (!hint) return "";
  drop_attributes_before(unit_.tokens, unit_.tokens.index(loop->getBeginLoc()));
  // Unrolled, a deep twin takes minutes to compile and is no faster.
  return unit_.twin.is_deep || attributed->getAttrs().size() > 1 ? "" : pragma_for(*hint, context_);
}

void FunctionRewriter::finish_loop(const clang::Stmt* loop) {
  end_if_runaway(loop);
  const std::string hint = take_loop_hint(loop);
  if (!hint.empty()) unit_.tokens.add_directive(unit_.tokens.index(loop->getBeginLoc()), hint);
}

}  // namespace clsan::compiler
