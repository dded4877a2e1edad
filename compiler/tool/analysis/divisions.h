#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "compiler/tool/analysis/overwrites.h"

namespace clsan::compiler {

/// The divisor of `/`, `%`, `/=` or `%=` on integers, unless it is plainly not 0. Null for any other statement.
const clang::Expr* doubtful_divisor(const clang::Stmt& statement, const clang::ASTContext& context);

/// What becomes of the quotients in one function. OpenCL lets a program divide by zero if it ignores the result.
class Quotients {
 public:
  struct Fate {
    bool may_be_discarded = false;
    /// If the quotient only goes into a variable whose uses are all known, the variable's reads are what matters.
    const clang::VarDecl* variable = nullptr;
    /// Otherwise it matters only if it is still in its place at the end of this statement. Null if it does at once.
    const clang::Stmt* deadline = nullptr;
    /// Each of these expressions gives the variable or the place a new value.
    std::vector<const clang::Expr*> replacements;
    bool is_update = false;    ///< The old value stays a part of the new one, as with `+=`.
    bool keeps_lanes = false;  ///< The lanes of the variable are those of the quotient.
  };

  Quotients(const clang::FunctionDecl& function, const clang::ParentMap& parents, EffectCache& effects);

  [[nodiscard]] Fate fate_of(const clang::BinaryOperator& division) const;
  /// Whether the value goes into a choice that evaluates both its sides, such as `select`.
  [[nodiscard]] bool may_be_passed_over(const clang::Expr& value) const;

 private:
  /// The largest expression that only computes with the value.
  [[nodiscard]] const clang::Expr* formula_around(const clang::Expr& value) const;
  [[nodiscard]] bool is_tested_in_time(const clang::BinaryOperator& division, bool goes_to_variable) const;
  /// Nothing unless the variable has a few reads, none of them in a loop that the division is outside, and is otherwise
  /// only assigned.
  [[nodiscard]] std::optional<Fate> fate_in(const clang::VarDecl* variable, const clang::Stmt& division) const;
  [[nodiscard]] bool is_whole_statement(const clang::Stmt* expression) const;
  [[nodiscard]] bool lies_in(const clang::Stmt* part, const clang::Stmt* whole) const;
  [[nodiscard]] const clang::Stmt* loop_around(const clang::Stmt* part) const;

  const clang::ASTContext& context_;
  const clang::ParentMap& parents_;
  EffectCache& effects_;
  const std::set<const clang::VarDecl*>& aliased_;
  llvm::DenseMap<const clang::Stmt*, std::size_t> order_;  ///< A statement comes before its parts.
  std::vector<const clang::Expr*> tested_for_zero_;
  std::map<const clang::VarDecl*, std::vector<const clang::Expr*>> mentions_;
};

}  // namespace clsan::compiler
