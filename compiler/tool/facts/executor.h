#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/tool/analysis/effects.h"
#include "compiler/tool/frontend/frontend.h"
#include "compiler/tool/facts/expression.h"

namespace clsan::compiler {

/// Runs a kernel symbolically to find the accesses that certainly happen.
///
/// It follows only those paths whose conditions it can state. Giving a path up loses accesses but never invents one.
class Walker {
 public:
  Walker(const Frontend& frontend, EffectCache& effects, KernelFacts& facts);

  /// Fills in `accesses` for each parameter, and tells whether it lost none.
  void walk_kernel(const clang::FunctionDecl& kernel);

 private:
  /// An integer, or a pointer as a kernel parameter and a byte offset.
  struct Value {
    Term term;
    std::optional<unsigned> parameter;
  };

  /// What an lvalue designates: a variable that is followed, memory behind a parameter, or neither.
  struct Place {
    const clang::VarDecl* variable = nullptr;
    Value address;
    std::uint64_t size = 0;
    std::optional<std::uint64_t> member;  ///< See Access, for these three.
    std::optional<std::uint16_t> lanes;
    bool is_atomic = false;
  };

  struct Path {
    bool live = true;
    std::vector<Term> guards;
    std::map<const clang::VarDecl*, Value> variables;
  };

  struct Call {
    const clang::FunctionDecl* function = nullptr;
    unsigned depth = 0;
    std::size_t outer_guards = 0;
    std::vector<std::pair<Term, Value>> returns;  ///< Each with its condition.
    bool lost_a_path = false;
  };

  // walker_statements.cpp
  bool proceed();
  void give_up();
  void assume(const Term& condition);
  Term guards_since(std::size_t first) const;
  void forget(const Effects& effects);
  void skip(const clang::Stmt* statement);
  void walk(const clang::Stmt* statement);
  Value branch(const Term& condition, const clang::Stmt* then, const clang::Stmt* otherwise);
  Value walk_arm(const Term& guard, const clang::Stmt* arm);
  void walk_loop(const clang::Stmt& loop, const clang::Expr* condition, const clang::Stmt* body);
  void walk_last_iteration(const clang::ForStmt& loop);
  Value walk_helper(const clang::FunctionDecl& helper, const std::vector<Value>& arguments);
  static Value select(const Term& condition, const Value& then, const Value& otherwise);

  // walker_expressions.cpp
  std::optional<IntegerType> integer_type(clang::QualType type) const;
  Term convert(const Term& term, clang::QualType type) const;
  Value advance(const Value& pointer, const Term& count, std::int64_t stride) const;
  bool is_followed(const clang::VarDecl* variable);
  Term constant(const clang::Expr* expression) const;
  Term test(const clang::Expr* condition);
  Value evaluate(const clang::Expr* expression);
  Value evaluate_cast(const clang::CastExpr& cast);
  Value evaluate_unary(const clang::UnaryOperator& unary);
  Value evaluate_binary(const clang::BinaryOperator& binary);
  Value evaluate_assignment(const clang::BinaryOperator& assignment);
  Value evaluate_call(const clang::CallExpr& call);
  Term evaluate_builtin(const clang::CallExpr& call, const std::vector<Value>& arguments) const;
  Value arithmetic(clang::BinaryOperatorKind kind, const Value& left, const Value& right, clang::QualType type) const;
  Place locate(const clang::Expr* expression);
  Place locate_lanes(const clang::Expr* selection);
  Value load(const Place& place) const;
  void store(const Place& place, const Value& value);
  void record_builtin(const clang::CallExpr& call, const std::vector<Value>& arguments);
  void record(const clang::Expr& site, const Place& place, bool reads, bool writes);

  const Frontend& frontend_;
  const clang::ASTContext& context_;
  EffectCache& effects_;
  KernelFacts& facts_;
  Path path_;
  Call call_;
  std::size_t steps_ = 0;
  bool in_last_iteration_ = false;
  std::multimap<const clang::Expr*, Value> recorded_;
};

}  // namespace clsan::compiler
