#pragma once

#include <map>
#include <optional>

#include "compiler/protocol/twin.h"
#include "compiler/tool/analysis/counted_loop.h"
#include "compiler/tool/analysis/effects.h"

namespace clsan::compiler {

/// Bounds on the integers of one function, so that an index which cannot miss its array needs no check.
class Ranges {
 public:
  /// Never negative.
  struct Range {
    std::int64_t low = 0;
    std::int64_t high = 0;
    bool relies_on_group = false;
  };

  Ranges(const clang::FunctionDecl& function, EffectCache& effects, GroupSize largest_group)
      : context_(function.getASTContext()),
        effects_(effects),
        function_(effects.of(function.getBody())),
        largest_group_(largest_group) {}

  [[nodiscard]] std::optional<Range> of(const clang::Expr* expression) const;

  void declare(const clang::VarDecl& variable);
  /// Bounds the loop's counter while `visit_body` runs.
  void inside(const clang::ForStmt& loop, llvm::function_ref<void()> visit_body);

 private:
  [[nodiscard]] std::optional<Range> before_wrapping(const clang::Expr* expression) const;
  [[nodiscard]] std::optional<Range> of_operation(const clang::BinaryOperator& operation) const;
  [[nodiscard]] std::optional<Range> of_call(const clang::CallExpr& call) const;
  [[nodiscard]] std::optional<Range> of_counter(const clang::ForStmt& loop, const CountedLoop& counted) const;
  [[nodiscard]] bool fits(std::int64_t value, clang::QualType type) const;

  const clang::ASTContext& context_;
  EffectCache& effects_;
  const Effects& function_;
  GroupSize largest_group_;
  std::map<const clang::VarDecl*, Range> variables_;
};

}  // namespace clsan::compiler
