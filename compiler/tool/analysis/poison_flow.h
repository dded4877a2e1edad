#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/tool/analysis/module_summary.h"
#include "compiler/tool/analysis/slots.h"
#include "compiler/tool/frontend/frontend.h"

namespace clsan::compiler {

/// Where in a unit an unwritten value may get to. A deep twin keeps no poison for anything else.
class PoisonFlow {
 public:
  PoisonFlow(const Frontend& unit, const ModuleSummary& module);

  [[nodiscard]] bool reaches(const clang::Expr* value) const { return reached_.contains(value); }
  /// Whether one may get there even if all bytes of all buffers have been written.
  [[nodiscard]] bool reaches_from_within(const clang::Expr* value) const {
    return reached_from_within_.contains(value);
  }
  /// For a private variable, or for the result of a helper's definition. It may be null.
  [[nodiscard]] bool reaches(const clang::Decl* holder) const { return reached_.contains(holder); }
  /// Whether the variable may be read, in whole or in part, before it is assigned.
  [[nodiscard]] bool starts_unwritten(const clang::VarDecl& variable) const { return unwritten_.contains(&variable); }

  SlotLayout slots;

 private:
  class Graph;

  using Node = llvm::PointerUnion<const clang::Expr*, const clang::Decl*>;

  llvm::DenseSet<Node> reached_;
  llvm::DenseSet<Node> reached_from_within_;
  llvm::DenseSet<const clang::Decl*> unwritten_;
};

/// Whether one operand decides the value alone where it is zero, as for `&`, or where it is not, as for `|` of truths.
enum class Absorbs : std::uint8_t { never, if_zero, if_nonzero };

Absorbs absorption_in(const clang::BinaryOperator& operation);

/// Whether it is a parameter that points to private memory. It then stands for the variable that the caller lends it,
/// and the pointer itself has no poison.
bool borrows(const clang::VarDecl* variable);

/// The lvalue whose address an argument is, or the name of a parameter that borrows. Null for any other argument.
const clang::Expr* lent_by(const clang::Expr& argument);
/// The variable that this lies in, or null.
const clang::VarDecl* lender_of(const clang::Expr& argument, const clang::ASTContext& context);

/// The variable that an lvalue is, or is a member, an element or a lane of. Null if a pointer is involved, other than
/// a parameter that borrows.
const clang::VarDecl* variable_around(const clang::Expr* lvalue, const clang::ASTContext& context);

}  // namespace clsan::compiler
