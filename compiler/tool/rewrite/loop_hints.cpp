#include "compiler/tool/rewrite/loop_hints.h"

namespace clsan::compiler {
namespace {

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

void rewrite_loop_hint(FunctionContext& function, const clang::Stmt& loop) {
  const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(function.parents.getParent(&loop));
  const auto* hint = attributed ? clang::getSpecificAttr<const clang::LoopHintAttr>(attributed->getAttrs()) : nullptr;
  if (!hint) return;
  TokenStream& tokens = function.unit.tokens;
  drop_attributes_before(tokens, tokens.index(loop.getBeginLoc()));
  // Unrolled, a deep twin takes minutes to compile and is no faster.
  if (function.unit.twin.is_deep || attributed->getAttrs().size() > 1) return;
  const std::string pragma = pragma_for(*hint, function.ast);
  if (!pragma.empty()) tokens.add_directive(tokens.index(loop.getBeginLoc()), pragma);
}

}  // namespace clsan::compiler
