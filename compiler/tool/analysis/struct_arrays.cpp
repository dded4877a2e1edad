#include "compiler/tool/analysis/struct_arrays.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

/// The pointer that the statement moves from one element to another, or null. `header + 1` and `&header[1]` are how
/// programs find what comes after a header, so a constant offset does not count.
const clang::Expr* stepped_pointer(const clang::Stmt& statement, const clang::ASTContext& context) {
  const auto by = [&](const clang::Expr* pointer, const clang::Expr* offset) {
    return offset->getType()->isIntegerType() && !offset->isIntegerConstantExpr(context) ? pointer : nullptr;
  };
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(&statement))
    return by(element->getBase(), element->getIdx());
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&statement))
    return unary->isIncrementDecrementOp() ? unary->getSubExpr() : nullptr;
  const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&statement);
  if (!binary || !binary->getType()->isPointerType()) return nullptr;
  if (binary->isCompoundAssignmentOp()) return binary->getLHS();
  if (!binary->isAdditiveOp()) return nullptr;
  return binary->getLHS()->getType()->isPointerType() ? by(binary->getLHS(), binary->getRHS())
                                                      : by(binary->getRHS(), binary->getLHS());
}

}  // namespace

StructArrays::StructArrays(const std::vector<const clang::FunctionDecl*>& functions, const CallGraph& calls) {
  for (const clang::FunctionDecl* function : functions) {
    const std::string name = link_name(*function);
    if (is_kernel(*function)) reached_.push_back(calls.reach(name));
    for_each_evaluated(function->getBody(), [&](const clang::Stmt& part) {
      const auto* value = llvm::dyn_cast<clang::Expr>(&part);
      if (!value || !(value->getType()->isPointerType() || value->getType()->isRecordType())) return;
      const clang::Expr* pointer = stepped_pointer(part, function->getASTContext());
      if (!pointer || !pointer->getType()->isPointerType()) return;
      const clang::QualType element = pointer->getType()->getPointeeType();
      steps_[element->getAsRecordDecl()].emplace(element.getAddressSpace(), name);
    });
  }
}

bool StructArrays::has_neighbours(clang::QualType type, const std::string& function) const {
  const auto found = steps_.find(type->getAsRecordDecl());
  if (!type->isRecordType() || found == steps_.end()) return false;
  const auto steps_there = [&](const std::set<std::string>& reached) {
    return llvm::any_of(found->second, [&](const Step& step) {
      return may_be_same_space(step.first, type.getAddressSpace()) && reached.contains(step.second);
    });
  };
  return llvm::all_of(reached_,
                      [&](const auto& reached) { return !reached.contains(function) || steps_there(reached); });
}

}  // namespace clsan::compiler
