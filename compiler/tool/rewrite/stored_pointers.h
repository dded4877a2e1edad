#pragma once

#include <map>

#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {

/// Tells the twin of each pointer that goes where no bounds variable can follow it: into memory, or into a number.
///
///     stack.slots = room;        also does        clsan_keep_pointer(clsan, bounds_of_room, room, ...);
///
/// Provenance looks such a pointer up when it comes back. device/pointers.cl has both halves. In a program that looks
/// nothing up, clsan_keep_pointer is a macro for nothing.
class StoredPointers {
 public:
  /// Starts with the parameters whose address is taken.
  explicit StoredPointers(FunctionContext& function);

  /// For a value, already rewritten, that is about to be stored. It may be of any type.
  void store(const clang::Expr* value) { keep(value, false, nullptr); }
  /// These two come before and after the rewriting of a statement whose parts have been rewritten.
  void before(const clang::Stmt& statement);
  void after(const clang::Stmt& statement);

 private:
  /// `known` is null unless a variable has the pointer's bounds already.
  void keep(const clang::Expr* pointer, bool is_number, const Code* known);
  /// Whether it is a pointer that is kept in memory, and whose bounds matter.
  [[nodiscard]] bool is_stored(const clang::Expr* lvalue) const;
  Code keeping(const Code& bounds, const Code& pointer, clang::QualType type, bool is_number);

  FunctionContext& function_;
  std::map<const clang::Stmt*, Code> distances_;  ///< By a `+=` or a `-=`, the variable that has how far it moves.
};

}  // namespace clsan::compiler
