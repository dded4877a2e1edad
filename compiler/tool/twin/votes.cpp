// The calls that a deep twin makes to work_group.cl from its control flow.

#include "compiler/tool/twin/function_rewriter.h"

namespace clsan::compiler {
namespace {

using By = Way::By;

std::string rejoin(std::uint32_t scope) { return "clsan_rejoin(clsan, " + std::to_string(scope) + ")"; }

std::string ballot(std::uint32_t site, std::uint32_t scope, const std::string& condition) {
  return "clsan_vote(clsan, " + std::to_string(site) + ", " + std::to_string(scope) + ", !!(" + condition + "))";
}

std::string name_in(const Convergence::Delay& delay, const std::string& stem) {
  return "clsan_" + stem + "_of_" + std::to_string(delay.number);
}

}  // namespace

bool FunctionRewriter::is_outermost(const clang::Stmt* statement) const {
  for (const clang::Stmt* part = statement; part; part = parents_->getParent(part)) {
    if (convergence_->bypassed.contains(part) || (part != statement && convergence_->scopes.contains(part)))
      return false;
  }
  return starts_kernel_;
}

void FunctionRewriter::vote(const clang::Stmt* statement) {
  const auto in = [&](const auto& map) { return map.contains(statement) ? &map.at(statement) : nullptr; };
  const clang::Expr* condition = condition_of(statement);
  if (const auto* scope = in(convergence_->votes)) {
    unit_.tokens.replace(condition, ballot(add_site(condition), *scope, text(condition)));
  }
  if (const auto* barrier = in(convergence_->certain)) {
    const std::string site = std::to_string(add_site(condition));
    unit_.tokens.replace(condition, "clsan_insist(clsan, " + site + ", " + std::to_string(add_site(*barrier)) +
                                        ", !!(" + text(condition) + "))");
  }
  const auto* scope = in(convergence_->scopes);
  if (const auto* routes = in(convergence_->routes); routes && scope) vote_on_route(condition, *routes, *scope);
  if (scope) end_scope(statement, *scope);
  if (const auto* delay = in(convergence_->delayed_jumps)) delay_jump(statement, **delay);
  if (const auto* delay = in(convergence_->delays)) vote_on_jumps(statement, *delay);
}

void FunctionRewriter::vote_on_route(const clang::Expr* condition, const Convergence::Routes& routes,
                                     std::uint32_t scope) {
  const std::string value = fresh("value");
  const std::string route = fresh("route");
  std::string code =
      "__auto_type " + value + " = +(" + text(condition) + "); uint " + route + " = 0; switch (" + value + ") { ";
  for (const auto& [label, barrier] : routes.labels) {
    code += unit_.tokens.text(unit_.tokens.span({label->getKeywordLoc(), label->getColonLoc()})) + route + " = " +
            std::to_string(barrier) + "; break; ";
  }
  code += "} ";
  const std::uint32_t site = add_site(condition);
  for (unsigned bit = 1; bit <= routes.barriers; bit *= 2)
    code += ballot(site, scope, route + " & " + std::to_string(bit)) + "; ";
  replace(condition, code + value);
}

void FunctionRewriter::delay_jump(const clang::Stmt* jump, const Convergence::Delay& delay) {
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

void FunctionRewriter::vote_on_jumps(const clang::Stmt* statement, const Convergence::Delay& delay) {
  const clang::QualType type = function_.getReturnType().getUnqualifiedType();
  const std::string result = type->isVoidType() ? "" : name_in(delay, "result");
  const auto jump = [&](Way way) -> std::string {
    if (way.by == By::returning) return starts_kernel_ ? "goto clsan_exit" : "return " + result;
    if (way.by == By::going_to) return std::string("goto ") + way.label->getName();
    return way.by == By::breaking ? "break" : "continue";
  };
  const std::string reset = name_in(delay, "way") + " = 0; ";
  prologue_ += "uint " + reset;
  if (!result.empty())
    prologue_ += "__typeof__(" + type.getAsString(context_.getPrintingPolicy()) + ") " + result + "; ";
  std::string after = name_in(delay, "end") + ":; ";
  const std::uint32_t site = add_site(delay.condition);
  for (const auto& [index, way] : llvm::enumerate(delay.ways)) {
    const std::string chosen = name_in(delay, "way") + " == " + std::to_string(index + 1);
    after += "if (" + (way.second == 0 ? chosen : ballot(site, way.second, chosen)) + ") { " + reset + jump(way.first) +
             "; } ";
  }
  surround(with_attributes(statement), "", after);
}

void FunctionRewriter::end_scope(const clang::Stmt* statement, std::uint32_t scope) {
  if (const auto* value = llvm::dyn_cast<clang::Expr>(statement)) return rejoin_after(*value);
  if (const auto* label = llvm::dyn_cast<clang::LabelStmt>(statement))
    return surround(label->getSubStmt(), rejoin(scope) + "; ", "");
  const std::string next_round = rejoin(scope + 1);
  if (const clang::Stmt* body = body_of(statement)) {
    surround(body, next_round + "; ", "");
    if (const clang::Expr* condition = condition_of(statement))
      unit_.tokens.replace(condition, "(" + next_round + ", " + text(condition) + ")");
  }
  // PoCL copies all the code after each barrier that may be skipped, so the compiler should see when none is.
  const bool is_together = is_outermost(statement) && !convergence_->may_return_apart;
  surround(with_attributes(statement), "", is_together ? "clsan->apart = 0;" : next_round + "; " + rejoin(scope) + ";");
}

// An attribute has to stay in front of its loop.
const clang::Stmt* FunctionRewriter::with_attributes(const clang::Stmt* statement) const {
  const clang::Stmt* parent = parents_->getParent(statement);
  return llvm::isa<clang::AttributedStmt>(parent) && unit_.tokens.has(parent->getBeginLoc()) ? parent : statement;
}

void FunctionRewriter::rejoin_after(const clang::Expr& expression) {
  ++traits.skippable_barriers;
  const std::string apart = fresh("apart");
  const std::string value = expression.getType()->isVoidType() ? "" : fresh("value");
  replace(&expression, "const uint " + apart + " = clsan->apart; " +
                           (value.empty() ? "" : "__auto_type " + value + " = ") + text(&expression) +
                           "; clsan->apart = " + apart + "; " + (value.empty() ? "(void)0" : value));
}

void FunctionRewriter::leave_by(const clang::ReturnStmt& statement, const std::string& keyword,
                                const std::string& jump) {
  const std::size_t token = unit_.tokens.index(statement.getReturnLoc());
  unit_.tokens.replace({token, token}, keyword);
  surround(&statement, "", " " + jump);
}

}  // namespace clsan::compiler
