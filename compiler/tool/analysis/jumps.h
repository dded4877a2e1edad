#pragma once

#include <map>
#include <vector>

#include "compiler/tool/analysis/effects.h"

namespace clsan::compiler {

/// The jumps out of a region, which is a run of neighbouring statements. They are put off until the region's end, where
/// all work-items pass, so that the group can vote on them there or its paths can join:
///
///     if (done) break;        becomes     if (done) { target = 1; goto end; }
///     work();                             work();
///                                         end: if (target == 1) break;
struct DeferredJumps {
  std::size_t number;                                         ///< Unique in the function.
  const clang::Expr* condition = nullptr;                     ///< The first that decides on a jump, if there are votes.
  std::vector<std::pair<JumpTarget, std::uint32_t>> targets;  ///< Each with its vote's scope, or 0 for no vote.
  bool always_jumps = false;
  bool waits_for_test = false;  ///< Its only jump is a `break`, which is taken at the loop's next test.
  /// What those that do not take the only jump will reach. The vote is then mandatory, and needs no scope.
  const clang::Expr* sure_barrier = nullptr;
};

/// The regions of one function.
struct JumpPlan {
  std::map<const clang::Stmt*, DeferredJumps> by_last;  ///< By the region's last statement.
  std::map<const clang::Stmt*, const DeferredJumps*> by_jump;
};

/// A deferred `return` has to declare a variable of its type, and assign to it.
bool can_be_deferred(JumpTarget target, const clang::FunctionDecl& function);

}  // namespace clsan::compiler
