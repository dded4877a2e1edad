// Kernels often read a whole tile into variables, and then use only the elements that were written.

#include "compiler/tool/rewrite/function_rewriter.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool is_local(const clang::Expr* place) { return place->getType().getAddressSpace() == clang::LangAS::opencl_local; }

bool is_copy_to_local(const clang::Stmt* use, const clang::ParentMap& parents) {
  const auto* copy = llvm::dyn_cast_or_null<clang::BinaryOperator>(
      parents.getParentIgnoreParenImpCasts(const_cast<clang::Stmt*>(use)));
  return copy && copy->getOpcode() == clang::BO_Assign && is_local(copy->getLHS());
}

}  // namespace

void FunctionRewriter::note_if_idle(const clang::VarDecl& variable) {
  const clang::Expr* read = variable.getInit()->IgnoreParenImpCasts();
  if (!is_local(read) || changes_.exposed.contains(&variable)) return;
  const auto follows = [&](const clang::Stmt* part) {
    return unit_.tokens.index(part->getBeginLoc()) > unit_.tokens.index(variable.getLocation());
  };
  bool may_be_skipped = changes_.assigned.contains(&variable);
  bool is_sure_to_be_used = false;
  bool is_copied = false;
  for_each_part(function_.getBody(), [&](const clang::Stmt* part) {
    may_be_skipped |=
        isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(part) && follows(part);
    const auto* name = dyn_cast<clang::DeclRefExpr>(part);
    if (!name || name->getDecl() != &variable) return;
    if (is_copy_to_local(part, parents_)) {
      is_copied = true;
      return;
    }
    while (part && !(condition_of(part) && follows(part))) part = parents_.getParent(part);
    is_sure_to_be_used |= !part && !may_be_skipped;
  });
  if (!is_sure_to_be_used) idle_reads_[read] = {.is_copied = is_copied};
}

const FunctionRewriter::IdleRead* FunctionRewriter::idle_read_in(const clang::VarDecl* variable) const {
  if (!variable || !variable->getInit()) return nullptr;
  const auto read = idle_reads_.find(variable->getInit()->IgnoreParenImpCasts());
  return read == idle_reads_.end() || read->second.blank.empty() ? nullptr : &read->second;
}

void FunctionRewriter::use_idle_read(const clang::Expr* lvalue, const clang::VarDecl* variable) {
  if (const IdleRead* read = idle_read_in(variable))
    replace(lvalue,
            "clsan_use_poison(clsan, " + std::to_string(read->site) + ", &" + read->blank + "); " + text(lvalue));
}

void FunctionRewriter::forget_idle_read(const clang::BinaryOperator& assignment) {
  const IdleRead* read = idle_read_in(named_variable(assignment.getLHS()));
  if (!read) return;
  const std::string value = fresh("value");
  replace(&assignment, saved(value, text(&assignment)) + read->blank + " = 0; " + value);
}

}  // namespace clsan::compiler
