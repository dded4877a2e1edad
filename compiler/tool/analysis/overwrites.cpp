// Finds the stores that mend an earlier one, as the last line does here:
//
//   quotients[i] = a / b;
//   remainders[i] = a % b;
//   if (is_empty) quotients[i] = remainders[i] = 0;
//
// Places are compared as they are written. So the search ends at a statement that changes `i`, that names `quotients`
// other than to assign to it, or that may jump.

#include "compiler/tool/analysis/overwrites.h"

#include "compiler/tool/analysis/syntax.h"

namespace clsan::compiler {
namespace {

// It keeps the time for a long block of stores in proportion to its length.
constexpr std::size_t kMostStatementsSearched = 16;

/// `names` has the place's variables, beginning with the one that holds it or points to it.
Overwrites search_overwrites(const clang::Stmt& store, llvm::ArrayRef<const clang::VarDecl*> names,
                             llvm::function_ref<bool(const clang::Expr*)> is_place, const clang::ParentMap& parents,
                             EffectCache& cache) {
  const auto* block = llvm::dyn_cast_or_null<clang::CompoundStmt>(parents.getParent(&store));
  if (!block || names.empty() || llvm::isa_and_nonnull<clang::StmtExpr>(parents.getParent(block))) return {};
  const llvm::ArrayRef later(llvm::find(block->body(), &store) + 1, block->body_end());
  Overwrites found;
  for (const clang::Stmt* statement : later.take_front(kMostStatementsSearched)) {
    std::vector<const clang::BinaryOperator*> assignments;
    std::size_t mentions = 0;
    std::size_t targets = 0;
    for_each_evaluated(statement, [&](const clang::Stmt& node) {
      if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&node)) mentions += name->getDecl() == names.front();
      const auto* assignment = llvm::dyn_cast<clang::BinaryOperator>(&node);
      if (!assignment || assignment->getOpcode() != clang::BO_Assign) return;
      const clang::Expr* target = assignment->getLHS();
      if (is_place(target)) assignments.push_back(assignment);
      const bool is_neighbour =
          !named_variable(target) && llvm::ArrayRef(variables_in(target)).take_front() == names.take_front();
      targets += is_place(target) || is_neighbour;
    });
    const Effects& effects = cache.of(statement);
    const auto moves_place = [&](const clang::VarDecl* name) { return effects.assigned.contains(name); };
    if (mentions > targets || effects.jumps() || llvm::any_of(names.drop_front(), moves_place)) break;
    if (!assignments.empty()) found.last = bare(statement);
    llvm::append_range(found.assignments, assignments);
  }
  return found;
}

}  // namespace

Overwrites overwrites_after(const clang::BinaryOperator& store, const clang::ParentMap& parents, EffectCache& effects,
                            const clang::ASTContext& context) {
  const clang::Expr* place = store.getLHS();
  // Others may read volatile memory at any time. A call such as get_global_id(0) is no side effect.
  if (place->getType().isVolatileQualified() || place->HasSideEffects(context, /*IncludePossibleEffects=*/false))
    return {};
  const auto is_place = [&](const clang::Expr* target) { return are_alike(target, place, context); };
  return search_overwrites(store, variables_in(place), is_place, parents, effects);
}

Overwrites overwrites_after(const clang::DeclStmt& declaration, const clang::VarDecl& variable,
                            const clang::ParentMap& parents, EffectCache& effects) {
  // Another variable of the same declaration may read it.
  if (*std::prev(declaration.decl_end()) != &variable) return {};
  const auto is_place = [&](const clang::Expr* target) { return named_variable(target) == &variable; };
  return search_overwrites(declaration, {&variable}, is_place, parents, effects);
}

}  // namespace clsan::compiler
