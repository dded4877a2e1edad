#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/tool/analysis/convergence.h"
#include "compiler/tool/analysis/ranges.h"
#include "compiler/tool/rewrite/token_stream.h"
#include "compiler/tool/rewrite/summary.h"

namespace clsan::compiler {

/// What the rewriting of one unit works with, and adds to.
struct Workpiece {
  const Frontend& frontend;
  TokenStream& tokens;
  const Survey& survey;
  Twin& twin;
  std::uint32_t& next_scope;
  bool is_for_gpu;
  std::optional<Uniformity> uniformity;  ///< For a deep twin.
  std::map<const clang::Decl*, std::uint32_t> declared;
};

/// Whether values of this type are accompanied by their bounds.
bool carries_bounds(clang::QualType type);

/// The number that checks compare for a pointer of this type.
std::string address_of(const clang::ASTContext& context, const std::string& pointer, clang::QualType type);

/// Declares `name` with the value of `expression`, and none of its qualifiers.
std::string saved(const std::string& name, const std::string& expression);

/// The name of the variable that holds the bounds of a function's parameter.
std::string bounds_of_parameter(unsigned index);

/// An expression for the digest of an lvalue's first bytes. A null type stands for a private one.
std::string digest_of(const std::string& lvalue, clang::QualType type, std::uint64_t size);

/// Passes a helper the context, and the bounds of each argument that has some.
void add_hidden_arguments(TokenStream& tokens, const clang::CallExpr& call, const std::string& context,
                          llvm::function_ref<std::string(const clang::Expr*)> bounds_of);

/// An expression with the value of `condition`, on which the group votes.
std::string ballot(std::uint32_t site, std::uint32_t scope, const std::string& condition);
/// The same for a condition that surely leads to the barrier. It is false for all if they disagree.
std::string insistence(std::uint32_t site, std::uint32_t barrier_site, const std::string& condition);

/// Puts a check before each access in a function's body.
///
/// Each pointer variable gets a companion that holds its bounds. The driver's compiler folds the companions away
/// wherever the origin is plain. The work is spread over the files named below.
class FunctionRewriter {
 public:
  FunctionRewriter(Workpiece& unit, const clang::FunctionDecl& function, GroupSize largest_group, bool starts_kernel);

  /// Returns the declarations that the body must now begin with.
  std::string rewrite();

  /// The bounds of a variable, in a scope where it is visible.
  std::string bounds_of_variable(const clang::VarDecl& variable);

  Traits traits;
  std::vector<std::uint32_t> local_variables;  ///< See TwinKernelInfo.

 private:
  enum class Use : std::uint8_t { read = 1, write = 2, both = 3 };

  /// An lvalue in memory, split so that it can be named again: `*pointer` followed by members and components.
  struct Place {
    std::string setup;  ///< Declares the pointer.
    std::string name;
    std::string check;  ///< Whether to perform the access.
  };

  /// A read of local memory into a variable that may go unused. If it is uninitialised, that waits for a use.
  struct IdleRead {
    bool is_copied = false;  ///< To local memory, where it may still go unused.
    std::uint32_t site = 0;
    std::string blank;  ///< The variable that says so.
  };

  /// A run of bytes at a pointer that has been evaluated.
  struct Bytes {
    std::string bounds;
    std::string address;
    std::uint64_t size = 0;
    std::uint64_t alignment = 1;
    clang::QualType element;
    // The rest matters only to deep twins.
    clang::QualType whole;   ///< What it is accessed as, if that is one object.
    std::vector<bool> used;  ///< Empty if all are.
    std::string digest;      ///< Of the value that is stored, if that is known.
    bool is_atomic = false;
    bool may_be_uninitialised = false;  ///< As for an exchange, which is how kernels store atomically.
    IdleRead* idle = nullptr;
  };

  // statements.cpp
  void visit(const clang::Stmt* statement);
  void visit_children(const clang::Stmt* statement);
  void declare(const clang::VarDecl& variable);
  void assign_pointer(const clang::BinaryOperator& assignment, const std::string& companion);
  void call(const clang::CallExpr& call);
  void leave(const clang::ReturnStmt& statement);
  /// With its semicolon.
  [[nodiscard]] TokenStream::Span whole_span(const clang::Stmt* statement) const;
  void surround(const clang::Stmt* statement, const std::string& before, const std::string& after);

  // loops.cpp
  void finish_loop(const clang::Stmt* loop);
  void end_if_runaway(const clang::Stmt* loop);
  /// The pragma that is to stand before the loop, if any.
  std::string take_loop_hint(const clang::Stmt* loop);

  // accesses.cpp
  void load(const clang::Expr* lvalue);
  void store(const clang::BinaryOperator& assignment);
  /// Comes before the visit of its operands.
  void note_if_copy(const clang::BinaryOperator& assignment);
  void copy(const clang::BinaryOperator& assignment, const clang::Expr* from);
  void step(const clang::UnaryOperator& operation);
  std::optional<Place> place(const clang::Expr* lvalue, Use use, const std::string& digest = "");
  bool is_proven(const clang::Expr* lvalue);
  bool is_in_its_array(const clang::ArraySubscriptExpr& element);
  std::uint32_t add_site(const clang::Expr* at);
  std::uint32_t add_site(const clang::Expr* at, Use use, const Bytes& bytes);
  std::string check(const clang::Expr* at, Use use, const Bytes& bytes);

  // origins.cpp. These return an expression for bounds that holds once their argument, already visited, has run.
  std::string origin(const clang::Expr* pointer, bool narrows = true);
  std::string origin_of_cast(const clang::CastExpr& cast, bool narrows);
  std::string origin_of_choice(const clang::ConditionalOperator& choice, bool narrows);
  std::string origin_of_object(const clang::Expr* lvalue, bool narrows);
  std::string origin_of_array(const clang::Expr* array, bool narrows);
  std::string origin_of_sampler(const clang::Expr* sampler);
  std::string resolve(const clang::Expr* pointer);
  std::string unknown();
  /// Makes the pointer expression also put its bounds in `target`.
  void record_origin(const clang::Expr* pointer, const std::string& target, bool narrows = true);
  std::uint32_t declared_index(const clang::ValueDecl& declaration, const std::string& description);
  const std::string* companion(const clang::Expr* variable) const;
  std::string new_bounds();

  // built_ins.cpp
  void built_in(const clang::CallExpr& call, const Builtin& builtin);
  void cast_address_space(const clang::CallExpr& call);
  struct Wrapper;

  // tracking.cpp
  [[nodiscard]] bool is_tracked(clang::QualType type) const;
  std::string shadowed(const clang::VarDecl& variable, const std::string& bounds);
  void note_granule(const Bytes& bytes);
  /// An expression that is always true.
  std::string track(std::uint32_t site, Use use, const Bytes& bytes, const std::string& is_outside);

  // idle_reads.cpp
  void note_if_idle(const clang::VarDecl& variable);
  /// Null unless the variable holds the value of one.
  [[nodiscard]] const IdleRead* idle_read_in(const clang::VarDecl* variable) const;
  /// Has the twin report the read whose value is in this variable, of which the lvalue is a part.
  void use_idle_read(const clang::Expr* lvalue, const clang::VarDecl* variable);
  void forget_idle_read(const clang::BinaryOperator& assignment);

  // votes.cpp
  void vote(const clang::Stmt* statement);
  void vote_on_route(const clang::Expr* condition, const Convergence::Routes& routes, std::uint32_t scope);
  void end_scope(const clang::Stmt* statement, std::uint32_t scope);
  [[nodiscard]] const clang::Stmt* with_attributes(const clang::Stmt* statement) const;
  /// Whether the statement is in a kernel's own body and in no scope but the function's.
  [[nodiscard]] bool is_outermost(const clang::Stmt* statement) const;
  /// Work-items that part in a helper or an operator are together again once it has its value.
  void rejoin_after(const clang::Expr& expression);

  // delays.cpp
  void apply(const Delays& delays, const clang::Stmt* statement);
  void delay_jump(const clang::Stmt* jump, const Delay& delay);
  void end_delay(const clang::Stmt* last, const Delay& delay);
  void vote_on_round(const clang::Stmt* loop, const Convergence::Round& round);
  void append(const clang::Stmt* statement, const std::string& code);
  /// Puts `keyword` in place of `return`, and `jump` after the statement.
  void leave_by(const clang::ReturnStmt& statement, const std::string& keyword, const std::string& jump);

  std::string fresh(const char* stem) { return std::string("clsan_") + stem + std::to_string(++names_); }
  [[nodiscard]] std::string text(const clang::Stmt* statement) const { return unit_.tokens.text(statement); }
  /// Replaces an expression by statements whose last one gives its value.
  void replace(const clang::Expr* expression, const std::string& statements);
  [[nodiscard]] std::uint64_t size_of(clang::QualType type) const;
  /// Without a 3-vector's fourth lane.
  [[nodiscard]] std::uint64_t data_size_of(clang::QualType type) const;
  [[nodiscard]] bool is_null(const clang::Expr* pointer) const;

  Workpiece& unit_;
  clang::ASTContext& context_;
  const clang::FunctionDecl& function_;
  bool starts_kernel_;
  std::optional<Convergence> convergence_;
  Delays funnels_;
  clang::ParentMap parents_;
  std::set<const clang::Expr*> copied_;  ///< Structs that are read only to be assigned.
  std::set<const clang::Stmt*> lulls_;
  bool is_in_lull_ = false;
  std::map<const clang::Expr*, IdleRead> idle_reads_;
  std::map<const clang::VarDecl*, std::uint32_t> local_offsets_;
  Changes changes_;
  Ranges ranges_;
  std::map<const clang::VarDecl*, std::string> companions_;
  std::map<const clang::CallExpr*, std::string> returned_;
  std::set<const clang::Stmt*> visited_;
  std::string prologue_;
  unsigned names_ = 0;
};

inline constexpr const char* kUnknownBounds = "CLSAN_UNKNOWN";

}  // namespace clsan::compiler
