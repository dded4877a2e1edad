#pragma once

#include <map>

#include "compiler/tool/twin/uniformity.h"

namespace clsan::compiler {

/// Where the work-items of a group vote in one function, and where they are together again. See work_group.cl.
///
/// There is a vote only where a disagreement means that no barrier in its scope can be reached by all.
class Convergence {
 public:
  static constexpr std::uint32_t kFunctionScope = 1;

  /// Numbers its scopes from `next_scope` on.
  Convergence(const clang::FunctionDecl& function, const Survey& survey, const Uniformity& uniformity,
              std::uint32_t& next_scope);

  std::map<const clang::Stmt*, std::uint32_t> votes;   ///< The scope of each statement's vote.
  std::map<const clang::Stmt*, std::uint32_t> scopes;  ///< A loop's number plus 1 stands for one of its rounds.
  /// Branches that need no scope, with the barrier that their first side is sure to reach.
  std::map<const clang::Stmt*, const clang::Expr*> certain;
  bool is_foreseeable = true;  ///< Otherwise a vote might itself be reached by only some.

 private:
  /// Whether a barrier lies between here and the target of each jump.
  struct Ahead {
    const clang::Stmt* loop = nullptr;  ///< Null if `break` leaves a switch.
    bool of_continue = false;
    bool of_break = false;
    bool of_return = false;
  };

  void visit(const clang::Stmt* statement, Ahead ahead);
  void visit_parts(const clang::Stmt* statement, Ahead ahead);
  [[nodiscard]] bool has_barrier(const clang::Stmt* statement);
  std::uint32_t scope(const clang::Stmt* statement);

  const Survey& survey_;
  const Uniformity& uniformity_;
  std::uint32_t& next_scope_;
  std::map<const clang::Stmt*, bool> has_barrier_;
};

}  // namespace clsan::compiler
