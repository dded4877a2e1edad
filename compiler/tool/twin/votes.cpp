// The calls that a deep twin makes to work_group.cl from its control flow.

#include "compiler/tool/twin/function_rewriter.h"

namespace clsan::compiler {
namespace {

std::string rejoin(std::uint32_t scope) { return "clsan_rejoin(clsan, " + std::to_string(scope) + ")"; }

}  // namespace

bool FunctionRewriter::is_outermost(const clang::Stmt* statement) const {
  while ((statement = parents_->getParent(statement))) {
    if (convergence_->scopes.contains(statement)) return false;
  }
  return starts_kernel_;
}

void FunctionRewriter::vote(const clang::Stmt* statement) {
  const clang::Expr* condition = condition_of(statement);
  if (const auto found = convergence_->votes.find(statement); found != convergence_->votes.end()) {
    unit_.tokens.replace(condition, "clsan_vote(clsan, " + std::to_string(add_site(condition)) + ", " +
                                        std::to_string(found->second) + ", !!(" + text(condition) + "))");
  }
  if (const auto found = convergence_->certain.find(statement); found != convergence_->certain.end()) {
    const std::string site = std::to_string(add_site(condition));
    unit_.tokens.replace(condition, "clsan_insist(clsan, " + site + ", " + std::to_string(add_site(found->second)) +
                                        ", !!(" + text(condition) + "))");
  }
  const auto scope = convergence_->scopes.find(statement);
  if (scope == convergence_->scopes.end()) return;
  const std::string next_round = rejoin(scope->second + 1);
  if (const clang::Stmt* body = body_of(statement)) {
    surround(body, next_round + "; ", "");
    if (condition) unit_.tokens.replace(condition, "(" + next_round + ", " + text(condition) + ")");
  }
  // PoCL copies all the code after each barrier that may be skipped, so the compiler should see when none is.
  const bool is_together = is_outermost(statement) && !llvm::is_contained(llvm::make_second_range(convergence_->votes),
                                                                          Convergence::kFunctionScope);
  // An attribute has to stay in front of its loop.
  const clang::Stmt* parent = parents_->getParent(statement);
  surround(llvm::isa<clang::AttributedStmt>(parent) && unit_.tokens.has(parent->getBeginLoc()) ? parent : statement, "",
           is_together ? "clsan->apart = 0;" : next_round + "; " + rejoin(scope->second) + ";");
}

// A helper's work-items are together again when it has returned.
void FunctionRewriter::rejoin_after(const clang::CallExpr& called) {
  ++traits.skippable_barriers;
  const std::string apart = fresh("apart");
  const std::string value = called.getType()->isVoidType() ? "" : fresh("value");
  replace(&called, "const uint " + apart + " = clsan->apart; " + (value.empty() ? "" : "__auto_type " + value + " = ") +
                       text(&called) + "; clsan->apart = " + apart + "; " + (value.empty() ? "(void)0" : value));
}

void FunctionRewriter::leave_kernel(const clang::ReturnStmt& statement) {
  const std::size_t keyword = unit_.tokens.index(statement.getReturnLoc());
  unit_.tokens.replace({keyword, keyword}, "");
  surround(&statement, "", " goto clsan_exit;");
}

}  // namespace clsan::compiler
