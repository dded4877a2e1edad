// Puts jumps off until the end of their stretch, where the group votes on them or passes a funnel.

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

using By = Way::By;

std::string name_in(const Delay& delay, const std::string& stem) {
  return "clsan_" + stem + "_of_" + std::to_string(delay.number);
}

}  // namespace

void FunctionRewriter::apply(const Delays& delays, const clang::Stmt* statement) {
  if (const auto found = delays.by_jump.find(statement); found != delays.by_jump.end())
    delay_jump(statement, *found->second);
  if (const auto found = delays.by_last.find(statement); found != delays.by_last.end())
    end_delay(statement, found->second);
}

void FunctionRewriter::delay_jump(const clang::Stmt* jump, const Delay& delay) {
  const auto way = llvm::find_if(delay.ways, [&](const auto& each) { return each.first == way_of(jump); });
  const std::string postponed = name_in(delay, "way") + " = " + std::to_string(way - delay.ways.begin() + 1) +
                                "; goto " + name_in(delay, "end") + ";";
  const auto* exit = llvm::dyn_cast<clang::ReturnStmt>(jump);
  if (!exit) {
    unit_.tokens.replace(jump, "");
    return surround(jump, "", postponed);
  }
  const clang::QualType type = function_.getReturnType();
  const std::string no_bounds =
      type->isPointerType() && is_null(exit->getRetValue()) ? "clsan->returned = CLSAN_NULL; " : "";
  leave_by(*exit, type->isVoidType() ? "" : no_bounds + name_in(delay, "result") + " = ", postponed);
}

void FunctionRewriter::end_delay(const clang::Stmt* last, const Delay& delay) {
  const clang::QualType type = function_.getReturnType().getUnqualifiedType();
  const bool returns = llvm::is_contained(llvm::make_first_range(delay.ways), Way{By::returning});
  const std::string result = type->isVoidType() || !returns ? "" : name_in(delay, "result");
  const auto jump = [&](Way way) -> std::string {
    if (way.by == By::returning) return starts_kernel_ && convergence_ ? "goto clsan_exit" : "return " + result;
    if (way.by == By::going_to) return std::string("goto ") + way.label->getName();
    return way.by == By::breaking ? "break" : "continue";
  };
  const std::string reset = name_in(delay, "way") + " = 0; ";
  prologue_ += "uint " + reset;
  if (!result.empty())
    prologue_ += "__typeof__(" + type.getAsString(context_.getPrintingPolicy()) + ") " + result + "; ";
  std::string after = name_in(delay, "end") + (delay.condition ? ":; " : ": CLSAN_JOIN; ");
  if (delay.waits_for_test) return append(last, after + "if (" + name_in(delay, "way") + ") continue; ");
  const std::uint32_t site = delay.condition ? add_site(delay.condition) : 0;
  for (const auto& [index, way] : llvm::enumerate(delay.ways)) {
    const bool is_all_that_is_left = delay.always_jumps && index + 1 == delay.ways.size();
    std::string chosen = is_all_that_is_left ? "1" : name_in(delay, "way") + " == " + std::to_string(index + 1);
    if (way.second != 0) chosen = ballot(site, way.second, chosen);
    if (delay.sure_barrier) chosen = "!" + insistence(site, add_site(delay.sure_barrier), "!(" + chosen + ")");
    after += "if (" + chosen + ") { " + reset + jump(way.first) + "; } ";
  }
  append(last, after);
}

void FunctionRewriter::vote_on_round(const clang::Stmt* loop, const Convergence::Round& round) {
  const std::string has_left = name_in(*round.delay, "way");
  if (const auto* counted = llvm::dyn_cast<clang::ForStmt>(loop); counted && counted->getInc())
    unit_.tokens.replace(counted->getInc(), has_left + " ? (void)0 : (void)(" + text(counted->getInc()) + ")");
  const std::string stays = fresh("stays");
  const std::uint32_t site = add_site(round.delay->condition);
  replace(condition_of(loop), "const bool " + stays + " = !" + has_left + " && (" + text(condition_of(loop)) + "); " +
                                  has_left + " = 0; " + insistence(site, add_site(round.barrier), stays));
}

void FunctionRewriter::append(const clang::Stmt* statement, const std::string& code) {
  const clang::Stmt* parent = parents_.getParent(statement);
  while (bare(parent) != parent) parent = parents_.getParent(parent);
  if (!llvm::isa<clang::CompoundStmt>(parent)) return surround(with_attributes(statement), "", code);
  const TokenStream::Span span = whole_span(statement);
  unit_.tokens.replace(span, unit_.tokens.text(span) + code);
}

void FunctionRewriter::leave_by(const clang::ReturnStmt& statement, const std::string& keyword,
                                const std::string& jump) {
  const std::size_t token = unit_.tokens.index(statement.getReturnLoc());
  unit_.tokens.replace({token, token}, keyword);
  surround(&statement, "", " " + jump);
}

}  // namespace clsan::compiler
