#pragma once

#include <map>
#include <string>

#include "compiler/protocol/twin.h"
#include "compiler/tool/rewrite/code.h"

namespace clsan::compiler {

class FunctionContext;

/// Where a pointer of some type may lead. Constant memory counts as global.
struct Spaces {
  bool in_global = false;
  bool in_local = false;
  bool in_private = false;
};
Spaces spaces_of(clang::QualType pointer);

/// Which memory each pointer of a function came from.
///
/// Each pointer variable gets a bounds variable, which is assigned whenever the pointer is:
///
///     p = a + i;        becomes, in effect,        p = a + i; bounds_of_p = bounds_of_a;
///
/// The driver's compiler folds those away wherever the origin is plain. A pointer that was read from memory or made
/// from a number has no such history, and is looked up at run time. See stored_pointers.h.
class Provenance {
 public:
  /// Starts with the bounds variables of the parameters.
  explicit Provenance(FunctionContext& function);

  // These return an expression for bounds that holds once their argument, already rewritten, has run. With `narrows`,
  // an array in a struct has bounds of its own.
  Code origin(const clang::Expr* pointer, bool narrows = true);
  Code origin_of_object(const clang::Expr* lvalue, bool narrows);
  /// For the argument of a helper.
  Code origin_of_argument(const clang::Expr* pointer);
  /// By the pointer's value.
  Code resolve(const clang::Expr* pointer);
  /// The same for code that gives a pointer of this type, and has no side effects. `start` may be the bounds of the
  /// pointer that it was computed from as a number.
  Code look_up(const Code& pointer, clang::QualType type, const Code* start = nullptr);
  /// In a scope where the variable is visible.
  Code bounds_of_variable(const clang::VarDecl& variable);
  /// Its index in Twin::declared, where it is entered if it is new.
  std::uint32_t declared_index(const clang::ValueDecl& declaration, Declared::Kind kind);
  /// Notes that the function has a pointer whose origin is not known.
  Code unknown();

  /// Makes the pointer expression also put its bounds in `target`.
  void record_origin(const clang::Expr* pointer, const Code& target, bool narrows = true);

  /// These two declare a bounds variable, for a pointer variable and for the result of a call or of a move in memory.
  const Code& follow(const clang::VarDecl& variable) { return variables_[&variable] = new_bounds(); }
  const Code& follow(const clang::Expr& result) { return results_[&result] = new_bounds(); }
  /// Gives a cast that is a start of AddressArithmetic the bounds of its pointer, in the variable that it returns.
  const Code& follow_number(const clang::CastExpr& start);
  /// Null unless the expression names a variable that has one.
  [[nodiscard]] const Code* bounds_variable(const clang::Expr* variable) const;
  /// Null unless the expression names a parameter that has a bounds variable and is never assigned.
  [[nodiscard]] const clang::ParmVarDecl* unmoved_parameter(const clang::Expr* pointer) const;

 private:
  Code origin_of_cast(const clang::CastExpr& cast, bool narrows);
  Code origin_of_choice(const clang::ConditionalOperator& choice, bool narrows);
  Code origin_of_array(const clang::Expr* array, bool narrows);
  Code origin_of_sampler(const clang::Expr* sampler);
  Code new_bounds();
  const Code& bounds_of_start(const clang::CastExpr& start);

  FunctionContext& function_;
  std::map<const clang::VarDecl*, Code> variables_;
  std::map<const clang::Expr*, Code> results_;
  std::map<const clang::CastExpr*, Code> starts_;
};

}  // namespace clsan::compiler
