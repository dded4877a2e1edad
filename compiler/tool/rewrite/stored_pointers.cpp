#include "compiler/tool/rewrite/stored_pointers.h"

#include "compiler/tool/rewrite/mentions.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;

/// A pointer to constant memory is often a string, which has no bounds.
bool is_worth_keeping(clang::QualType type) {
  return type->isPointerType() && type->getPointeeType().getAddressSpace() != clang::LangAS::opencl_constant;
}

}  // namespace

StoredPointers::StoredPointers(FunctionContext& function) : function_(function) {
  for (const clang::ParmVarDecl* parameter : function.declaration.parameters()) {
    if (!is_worth_keeping(parameter->getType()) || !function.effects.aliased.contains(parameter)) continue;
    function.prologue +=
        keeping(code::bounds_of_parameter(*parameter), name_in_twin(*parameter), parameter->getType(), false) + "\n";
  }
}

bool StoredPointers::is_stored(const clang::Expr* lvalue) const {
  return is_worth_keeping(lvalue->getType()) && !function_.provenance.bounds_variable(lvalue);
}

Code StoredPointers::keeping(const Code& bounds, const Code& pointer, clang::QualType type, bool is_number) {
  const Spaces spaces = spaces_of(type);
  function_.summary.exposes_addresses |= spaces.in_global;
  return code::call("clsan_keep_pointer", code::kContext, bounds,
                    code::address_of(pointer, type->getPointeeType(), function_.ast), spaces.in_private, is_number) +
         "; ";
}

void StoredPointers::keep(const clang::Expr* pointer, bool is_number, const Code* known) {
  if (!pointer || !is_worth_keeping(pointer->getType()) ||
      llvm::isa<clang::ImplicitValueInitExpr, clang::NoInitExpr>(pointer) || is_null(pointer, function_.ast)) {
    return;
  }
  // What was in memory or was a number has been kept already.
  const clang::Expr* source = pointer->IgnoreParenCasts();
  if (source->getType()->isIntegerType() || (source->isGLValue() && is_stored(source))) return;
  if (const Spaces spaces = spaces_of(pointer->getType()); is_number && !spaces.in_private) {
    function_.summary.exposes_addresses |= spaces.in_global;
    return;
  }
  const Code bounds = known ? *known : function_.provenance.origin(pointer, false);
  if (bounds == code::kNullBounds) return;
  const Code value = function_.fresh("pointer");
  function_.replace(pointer, code::saved(value, function_.text(pointer)) +
                                 keeping(bounds, value, pointer->getType(), is_number) + value);
}

void StoredPointers::before(const clang::Stmt& statement) {
  if (const auto* list = dyn_cast<clang::InitListExpr>(&statement); list && !list->getType()->isPointerType()) {
    for (const clang::Expr* member : list->inits()) store(member);
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(&statement)) {
    const Code* followed =
        function_.address_arithmetic.is_start(*cast) ? &function_.provenance.follow_number(*cast) : nullptr;
    if (cast->getCastKind() == clang::CK_PointerToIntegral) keep(cast->getSubExpr(), true, followed);
    if (cast->getCastKind() == clang::CK_ToUnion) store(cast->getSubExpr());
  } else if (const auto* assignment = dyn_cast<clang::BinaryOperator>(&statement);
             assignment && assignment->isAssignmentOp() && is_stored(assignment->getLHS())) {
    const clang::Expr* operand = assignment->getRHS();
    if (!assignment->isCompoundAssignmentOp()) return store(operand);
    const Code& distance = distances_[assignment] = function_.fresh("distance");
    function_.prologue += "long " + distance + ";\n";
    function_.replace(operand, distance + " = (" + function_.text(operand) + ")");
  }
}

// A pointer that moves where it lies keeps the bounds of its old value.
void StoredPointers::after(const clang::Stmt& statement) {
  const auto* step = dyn_cast<clang::UnaryOperator>(&statement);
  const auto distance = distances_.find(&statement);
  const bool is_step = step && step->isIncrementDecrementOp() && is_stored(step->getSubExpr());
  if (!is_step && distance == distances_.end()) return;
  const auto* move = llvm::cast<clang::Expr>(&statement);
  const bool goes_up =
      is_step ? step->isIncrementOp() : llvm::cast<clang::BinaryOperator>(move)->getOpcode() == clang::BO_AddAssign;
  const Code by = is_step ? "1" : distance->second;
  const Code value = function_.fresh("pointer");
  const bool gives_old = is_step && step->isPostfix();
  const Code from = gives_old ? value : value + (goes_up ? " - " : " + ") + by;
  const Code to = gives_old ? value + (goes_up ? " + " : " - ") + by : value;
  const Code& bounds = function_.provenance.follow(*move);
  function_.replace(move, code::saved(value, function_.text(move)) + bounds + " = " +
                              function_.provenance.look_up(from, move->getType()) + "; " +
                              keeping(bounds, to, move->getType(), false) + value);
}

}  // namespace clsan::compiler
