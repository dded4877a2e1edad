#include "compiler/tool/analysis/read_only_intervals.h"

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;

bool may_name_local(const clang::Expr* place) {
  place = place->IgnoreParens();
  // A vector's lanes do not carry its address space.
  if (const auto* lanes = dyn_cast<clang::ExtVectorElementExpr>(place))
    return lanes->isArrow() || may_name_local(lanes->getBase());
  const clang::LangAS space = place->getType().getAddressSpace();
  return space != clang::LangAS::opencl_private && space != clang::LangAS::opencl_global;
}

bool may_write_local(const clang::Stmt* part) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(part))
    return binary->isAssignmentOp() && may_name_local(binary->getLHS());
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(part))
    return unary->isIncrementDecrementOp() && may_name_local(unary->getSubExpr());
  const auto* call = dyn_cast<clang::CallExpr>(part);
  if (!call) return llvm::isa<clang::AsmStmt, clang::AtomicExpr>(part);
  const Builtin* builtin = called_builtin(*call);
  if (!builtin) return true;
  const auto is_pointer = [](const clang::Expr* argument) { return argument->getType()->isPointerType(); };
  return (builtin->kind != Builtin::Kind::vector_transfer || builtin->writes) &&
         llvm::any_of(call->arguments(), is_pointer);
}

bool is_read_only(const clang::Stmt* statement, EffectCache& effects) {
  bool only_reads = jumps_out_of(statement).empty() && !effects.of(statement).has_labels;
  for_each_node(statement, [&](const clang::Stmt* part) { only_reads &= !may_write_local(part); });
  return only_reads;
}

bool fences_local(const clang::CallExpr& barrier, const clang::ASTContext& context) {
  const auto flags = barrier.getArg(0)->getIntegerConstantExpr(context);
  return flags && (flags->getExtValue() & kLocalFence) != 0;
}

}  // namespace

std::set<const clang::Stmt*> find_read_only_intervals(const clang::FunctionDecl& function, bool starts_kernel,
                                                      EffectCache& effects) {
  std::set<const clang::Stmt*> intervals;
  for_each_node(function.getBody(), [&](const clang::Stmt* block) {
    if (!llvm::isa<clang::CompoundStmt>(block)) return;
    std::vector<const clang::Stmt*> since_fence;
    bool may_be_interval = false;
    for (const clang::Stmt* part : block->children()) {
      if (const clang::CallExpr* barrier = as_barrier(part)) {
        if (may_be_interval) intervals.insert(since_fence.begin(), since_fence.end());
        may_be_interval = fences_local(*barrier, function.getASTContext());
        since_fence.clear();
      } else {
        may_be_interval = may_be_interval && is_read_only(part, effects);
        since_fence.push_back(part);
      }
    }
    if (may_be_interval && starts_kernel && block == function.getBody())
      intervals.insert(since_fence.begin(), since_fence.end());
  });
  return intervals;
}

}  // namespace clsan::compiler
