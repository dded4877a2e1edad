#pragma once

#include <map>
#include <optional>
#include <vector>

#include "compiler/protocol/facts.h"
#include "compiler/tool/analysis/counted_loop.h"
#include "compiler/tool/analysis/effects.h"
#include "compiler/tool/analysis/memory_access.h"
#include "compiler/tool/facts/expression.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Runs a kernel symbolically to find the accesses that certainly happen.
///
/// It follows only those paths whose conditions it can state. Giving a path up loses accesses but never invents one.
/// Each integer variable holds a SymbolicValue, and each condition on the way becomes a guard. So
///
///     size_t i = get_global_id(0);
///     if (i < n) out[i + 1] = 0.0f;
///
/// gives a write through `out` at the offset `(global_id(0) + 1) * 4`, under the guard `global_id(0) < n`. Of a loop it
/// runs the first iteration, and the last one too if the loop is a CountedLoop.
///
/// It can also find the accesses that are possible, which is enough for a proof. What it cannot state then becomes an
/// unknown, as does each variable that a loop changes, and the body is run once to stand for all iterations.
class SymbolicExecutor {
 public:
  enum class Finds : std::uint8_t { certain, possible };

  SymbolicExecutor(const Frontend& frontend, EffectCache& effects, KernelFacts& facts, Finds finds = Finds::certain);

  /// Fills in `accesses` for each parameter, and tells whether it lost none. With the possible ones come `divisors`.
  void execute_kernel(const clang::FunctionDecl& kernel);

  /// In place of that: the integer variables of the kernel that have one value in a work-item, wherever it may be.
  std::map<const clang::VarDecl*, SymbolicValue> find_invariants(const clang::FunctionDecl& kernel);

 private:
  /// An integer, or a pointer as a kernel parameter and a byte offset.
  struct Value {
    SymbolicValue number;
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
    std::vector<SymbolicValue> guards;
    std::map<const clang::VarDecl*, Value> variables;
  };

  struct Call {
    const clang::FunctionDecl* function = nullptr;
    unsigned depth = 0;
    std::size_t outer_guards = 0;
    std::vector<std::pair<SymbolicValue, Value>> returns;  ///< Each with its condition.
    bool lost_a_path = false;
  };

  // executor_statements.cpp
  std::vector<Value> arguments_of(const clang::FunctionDecl& kernel) const;
  bool proceed();
  void give_up();
  void assume(const SymbolicValue& condition);
  SymbolicValue guards_since(std::size_t first) const;
  void forget(const Effects& effects);
  void skip(const clang::Stmt* statement);
  void execute(const clang::Stmt* statement);
  Value branch(const SymbolicValue& condition, const clang::Stmt* then, const clang::Stmt* otherwise);
  Value execute_arm(const SymbolicValue& guard, const clang::Stmt* arm);
  void execute_loop(const clang::Stmt& loop, const clang::Expr* condition, const clang::Stmt* body);
  void execute_last_iteration(const clang::ForStmt& loop);
  void execute_any_iteration(const clang::Stmt& loop);
  SymbolicValue guard_of_counter(const clang::ForStmt& loop, const CountedLoop& counted, const Path& before,
                                 const SymbolicValue& now);
  Value execute_helper(const clang::FunctionDecl& helper, const std::vector<Value>& arguments);
  static Value select(const SymbolicValue& condition, const Value& then, const Value& otherwise);

  // executor_expressions.cpp
  std::optional<IntegerType> integer_type(clang::QualType type) const;
  SymbolicValue convert(const SymbolicValue& number, clang::QualType type) const;
  Value advance(const Value& pointer, const SymbolicValue& count, std::int64_t stride) const;
  bool is_followed(const clang::VarDecl* variable);
  SymbolicValue constant(const clang::Expr* expression) const;
  SymbolicValue test(const clang::Expr* condition);
  Value evaluate(const clang::Expr* expression);
  Value evaluate_exactly(const clang::Expr* expression);
  SymbolicValue unknown(IntegerType type);
  Value recast(const Value& pointer, clang::QualType type);
  Value evaluate_cast(const clang::CastExpr& cast);
  Value evaluate_unary(const clang::UnaryOperator& unary);
  Value evaluate_binary(const clang::BinaryOperator& binary);
  Value evaluate_assignment(const clang::BinaryOperator& assignment);
  Value evaluate_call(const clang::CallExpr& call);
  SymbolicValue evaluate_builtin(const clang::CallExpr& call, const std::vector<Value>& arguments) const;
  Value arithmetic(clang::BinaryOperatorKind kind, const Value& left, const Value& right, clang::QualType type) const;
  Place locate(const clang::Expr* expression);
  Place locate_lanes(const clang::Expr* selection, const AccessStep& step);
  Value load(const Place& place) const;
  void store(const Place& place, const Value& value);
  void record_divisor(const clang::BinaryOperator& operation, const SymbolicValue& right);
  void record_builtin(const clang::CallExpr& call, const std::vector<Value>& arguments);
  std::vector<IndexVariable> variables_of(const clang::Expr& site);
  void record(const clang::Expr& site, const Place& place, bool reads, bool writes);

  const Frontend& frontend_;
  const clang::ASTContext& context_;
  EffectCache& effects_;
  KernelFacts& facts_;
  bool finds_possible_;
  const clang::FunctionDecl* kernel_ = nullptr;
  std::int64_t unknowns_ = 0;
  Path path_;
  Call call_;
  std::size_t steps_ = 0;
  bool in_last_iteration_ = false;
  std::multimap<const clang::Expr*, Value> recorded_;
};

}  // namespace clsan::compiler
