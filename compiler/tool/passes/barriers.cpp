// The calls that a deep twin makes to work_group.cl from its control flow.

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

std::string rejoin(std::uint32_t scope) { return "clsan_reconverge(clsan, " + std::to_string(scope) + ")"; }

}  // namespace

std::string ballot(std::uint32_t site, std::uint32_t scope, const std::string& condition) {
  return "clsan_vote(clsan, " + std::to_string(site) + ", " + std::to_string(scope) + ", !!(" + condition + "))";
}

std::string insistence(std::uint32_t site, std::uint32_t barrier_site, const std::string& condition) {
  return "clsan_mandatory_vote(clsan, " + std::to_string(site) + ", " + std::to_string(barrier_site) + ", !!(" +
         condition + "))";
}

bool FunctionRewriter::is_outermost(const clang::Stmt* statement) const {
  for (const clang::Stmt* part = statement; part; part = parents_.getParent(part)) {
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
    const std::uint32_t site = add_site(condition);
    unit_.tokens.replace(condition, insistence(site, add_site(*barrier), text(condition)));
  }
  if (const auto* round = in(convergence_->rounds)) vote_on_round(statement, *round);
  const auto* scope = in(convergence_->scopes);
  if (const auto* routes = in(convergence_->routes); routes && scope) vote_on_route(condition, *routes, *scope);
  if (scope) end_scope(statement, *scope);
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
  surround(with_attributes(statement), "",
           is_together ? "clsan->diverged = 0;" : next_round + "; " + rejoin(scope) + ";");
}

// An attribute has to stay in front of its loop.
const clang::Stmt* FunctionRewriter::with_attributes(const clang::Stmt* statement) const {
  const clang::Stmt* parent = parents_.getParent(statement);
  return llvm::isa<clang::AttributedStmt>(parent) && unit_.tokens.has(parent->getBeginLoc()) ? parent : statement;
}

void FunctionRewriter::rejoin_after(const clang::Expr& expression) {
  ++traits.skippable_barriers;
  const std::string apart = fresh("apart");
  const std::string value = expression.getType()->isVoidType() ? "" : fresh("value");
  replace(&expression, "const uint " + apart + " = clsan->diverged; " +
                           (value.empty() ? "" : "__auto_type " + value + " = ") + text(&expression) +
                           "; clsan->diverged = " + apart + "; " + (value.empty() ? "(void)0" : value));
}

}  // namespace clsan::compiler
