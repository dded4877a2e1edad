#pragma once

#include <map>
#include <set>

#include "compiler/tool/analysis/jumps.h"
#include "compiler/tool/analysis/uniformity.h"

namespace clsan::compiler {

/// Where the work-items of a group vote in one function, and where they converge again. See device/barriers.cl.
///
/// There is a vote only where a disagreement means that no barrier in its scope can be reached by all.
class Convergence {
 public:
  static constexpr std::uint32_t kFunctionScope = 1;

  /// The labels of a switch, each with the number of the first barrier that it leads to, or 0.
  struct Routes {
    std::vector<std::pair<const clang::SwitchCase*, unsigned>> labels;
    unsigned barriers = 0;
  };

  /// A loop whose every round is sure to reach a barrier, and that only some may leave after their last one:
  ///
  ///     for (int i = 0; i < n; i++) { barrier(...); if (get_local_id(0) == 0) break; }
  ///
  /// That is wrong only if another round follows, so the vote on the `break` waits for the loop's own test.
  struct Round {
    const DeferredJumps* deferred;
    const clang::Expr* barrier;
  };

  /// Numbers its scopes from `next_scope` on.
  Convergence(const clang::FunctionDecl& function, const ModuleSummary& module, const Uniformity& uniformity,
              std::uint32_t& next_scope);

  std::map<const clang::Stmt*, std::uint32_t> votes;  ///< The scope of the vote on each statement's condition.
  std::map<const clang::Stmt*, Routes> routes;
  JumpPlan jumps;  ///< So that the whole group can vote on jumps.
  /// Branches whose vote is mandatory and needs no scope, with the barrier that their first side is sure to reach.
  std::map<const clang::Stmt*, const clang::Expr*> mandatory;

  std::map<const clang::Stmt*, Round> rounds;  ///< By loop.

  /// A scope ends after its statement, or at it if that is a label. A loop's number plus 1 stands for one round.
  std::map<const clang::Stmt*, std::uint32_t> scopes;
  std::set<const clang::Stmt*> bypassed;  ///< What lies in the scope of a label.
  std::size_t scoped_votes = 0;
  bool may_return_diverged = false;
  bool is_structured = true;  ///< Otherwise a vote might itself be reached by only some.

 private:
  struct Destination {
    const clang::Stmt* statement = nullptr;
    std::size_t nearness = 0;  ///< Orders the destinations of one place. The function's end has 0.
    bool is_past_a_barrier = false;
    bool is_past_a_jump = false;                 ///< One that leads further, so that the group may never meet here.
    const clang::Expr* sure_barrier = nullptr;   ///< The next, if all that do not jump will reach it.
    const clang::Expr* round_barrier = nullptr;  ///< The next after the loop's test, if nothing comes before that.
  };
  /// Where the jumps from some place lead. A label is missing if no scope can end there.
  using Destinations = std::map<JumpTarget, Destination>;

  /// Neighbours in a block.
  using Region = llvm::ArrayRef<const clang::Stmt*>;

  void visit(const clang::Stmt* statement, const Destinations& destinations);
  void visit_parts(const clang::Stmt* statement, Destinations destinations);
  void visit_block(const clang::CompoundStmt& block, Destinations destinations);
  /// Makes the destinations those of the place before the region. `meets` tells that it has barriers or votes.
  void step_back(Destinations& destinations, Region region, bool meets) const;
  /// Single statements, apart from those whose jumps have to be deferred together.
  std::vector<Region> regions_of(const clang::CompoundStmt& block);
  /// Null unless only some may take one of the jumps out of the statement.
  [[nodiscard]] const clang::Expr* condition_of_jump(const clang::Stmt* statement) const;
  void defer_jumps(Region region, const Destinations& destinations);
  bool wait_for_test(DeferredJumps& deferred, const Destination& destination);
  bool add_vote(const clang::Stmt* statement, const Destinations& destinations);
  bool add_routes(const clang::SwitchStmt& choice);
  [[nodiscard]] const clang::Expr* barrier_sure_in(const clang::Stmt* statement) const;
  [[nodiscard]] bool has_barrier(const clang::Stmt* statement) const { return module_.has_barrier(statement); }
  std::uint32_t scope(const clang::Stmt* statement);
  /// Counts a vote on whether to take this jump.
  std::uint32_t scope_of_vote(JumpTarget target, const Destination& destination);

  const clang::FunctionDecl& function_;
  const ModuleSummary& module_;
  const Uniformity& uniformity_;
  std::uint32_t& next_scope_;
  std::size_t destinations_made_ = 0;
  mutable std::set<const clang::CallExpr*> calls_followed_;
};

}  // namespace clsan::compiler
