#include "compiler/tool/rewrite/index_proofs.h"

namespace clsan::compiler {

bool prove_index(FunctionContext& function, const clang::ArraySubscriptExpr& element) {
  const clang::Expr* array = array_of(element);
  const auto* type = array ? function.ast.getAsConstantArrayType(array->getType()) : nullptr;
  const auto range = type ? function.ranges.of(element.getIdx()) : std::nullopt;
  if (!range || static_cast<std::uint64_t>(range->high) >= type->getZExtSize()) {
    function.summary.checks_arrays |= type != nullptr;
    return false;
  }
  function.summary.relies_on_group |= range->relies_on_group;
  return true;
}

bool prove_in_bounds(FunctionContext& function, const clang::Expr* lvalue) {
  const AccessPath path = path_of(lvalue, function.ast);
  if (const auto* vector = path.lane_index ? path.accessed->getAs<clang::VectorType>() : nullptr) {
    const auto range = function.ranges.of(path.lane_index);
    if (!range || range->relies_on_group || range->high >= vector->getNumElements()) return false;
  }
  if (!path.pointer) return true;
  const auto* element = llvm::dyn_cast_or_null<clang::ArraySubscriptExpr>(path.root);
  return element && array_of(*element) && prove_in_bounds(function, array_of(*element)) &&
         prove_index(function, *element);
}

}  // namespace clsan::compiler
