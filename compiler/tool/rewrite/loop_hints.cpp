#include "compiler/tool/rewrite/loop_hints.h"

#include <algorithm>

#include "compiler/tool/analysis/counted_loop.h"

namespace clsan::compiler {
namespace {

// NVIDIA's compiler takes 10 s for a loop that unrolls into 500 checks with their calls, and 0.2 s without the hint.
constexpr std::uint64_t kMostUnrolledChecks = 128;
// Compilers unroll a loop of unknown length about so many times.
constexpr std::int64_t kUsualCopies = 4;
constexpr std::int64_t kMostCopies = 1 << 16;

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

std::int64_t copies_of_body(const clang::Stmt& loop, const clang::LoopHintAttr& hint,
                            const clang::ASTContext& context) {
  if (hint.getState() == clang::LoopHintAttr::Disable) return 1;
  if (hint.getValue()) return hint.getValue()->EvaluateKnownConstInt(context).getExtValue();
  const auto* with_counter = llvm::dyn_cast<clang::ForStmt>(&loop);
  const auto counted = with_counter ? as_counted(*with_counter) : std::nullopt;
  if (!counted || !counted->first) return kUsualCopies;
  const auto first = constant_of(counted->first, context);
  const auto limit = constant_of(counted->limit, context);
  const auto step = counted->step ? constant_of(counted->step, context) : 1;
  if (!first || !limit || !step || *step < 1) return kUsualCopies;
  const auto turn_of = [&](std::int64_t value) { return std::clamp(value / *step, -kMostCopies, kMostCopies); };
  return std::max<std::int64_t>(turn_of(*limit) - turn_of(*first), 1);
}

}  // namespace

void rewrite_loop_hint(FunctionContext& function, const clang::Stmt& loop, std::uint64_t checks) {
  const auto* attributed = llvm::dyn_cast<clang::AttributedStmt>(function.parents.getParent(&loop));
  const auto* hint = attributed ? clang::getSpecificAttr<const clang::LoopHintAttr>(attributed->getAttrs()) : nullptr;
  if (!hint) return;
  TokenStream& tokens = function.unit.tokens;
  drop_attributes_before(tokens, tokens.index(loop.getBeginLoc()));
  // Unrolled, a deep twin with calls takes minutes to compile and is no faster.
  if ((function.unit.twin.is_deep && !function.unit.request.is_lean()) || attributed->getAttrs().size() > 1) return;
  const std::string pragma = pragma_for(*hint, function.ast);
  if (pragma.empty()) return;
  if (function.unit.request.precedes_faster_twin) {
    const auto added = checks * static_cast<std::uint64_t>(copies_of_body(loop, *hint, function.ast) - 1);
    if (added > kMostUnrolledChecks) return;
    function.checks += added;
  }
  tokens.add_directive(tokens.index(loop.getBeginLoc()), pragma);
}

}  // namespace clsan::compiler
