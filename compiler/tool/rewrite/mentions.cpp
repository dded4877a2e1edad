#include "compiler/tool/rewrite/mentions.h"

#include <clang/AST/RecursiveASTVisitor.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/tool/analysis/builtins.h"

namespace clsan::compiler {
namespace {

using llvm::isa;

bool is_function_local(const clang::NamedDecl& declaration) {
  if (!isa<clang::VarDecl, clang::TypedefNameDecl, clang::EnumConstantDecl>(declaration)) return false;
  return declaration.getIdentifier() && !declaration.isLocalExternDecl() &&
         (isa<clang::ParmVarDecl>(declaration) || declaration.getParentFunctionOrMethod());
}

/// Checks use the language's types, some built-ins, and names of their own.
bool hides_from_checks(const clang::NamedDecl& local) {
  if (local.getName().starts_with("clsan") || is_builtin_name(local.getName())) return true;
  const clang::ASTContext& context = local.getASTContext();
  return llvm::any_of(context.getTranslationUnitDecl()->lookup(local.getDeclName()),
                      [&](const clang::NamedDecl* outer) {
                        return isa<clang::TypedefNameDecl>(outer) &&
                               context.getSourceManager().isInSystemHeader(outer->getCanonicalDecl()->getLocation());
                      });
}

// The base class is a template, and finds these methods by their names.
// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method)
class MentionFinder : public clang::RecursiveASTVisitor<MentionFinder> {
 public:
  explicit MentionFinder(Mentions& found) : found_(found) {}

  bool TraverseCompoundStmt(clang::CompoundStmt* block) {
    const llvm::SaveAndRestore inside(is_in_body_, true);
    return llvm::all_of(block->body(), [this](clang::Stmt* statement) { return TraverseStmt(statement); });
  }
  bool VisitCallExpr(clang::CallExpr* call) {
    found_.calls.push_back({call, is_in_body_});
    return true;
  }
  bool VisitFunctionDecl(const clang::FunctionDecl* function) {
    if (is_in_body_) found_.block_scope_prototypes.push_back(function);
    return true;
  }
  bool VisitNamedDecl(const clang::NamedDecl* declaration) { return note(*declaration, declaration->getLocation()); }
  bool VisitDeclRefExpr(const clang::DeclRefExpr* name) { return note(*name->getDecl(), name->getLocation()); }
  bool VisitTypedefTypeLoc(clang::TypedefTypeLoc name) { return note(*name.getTypedefNameDecl(), name.getNameLoc()); }

 private:
  bool note(const clang::NamedDecl& declaration, clang::SourceLocation location) {
    if (is_function_local(declaration)) found_.locals.push_back({&declaration, location});
    return true;
  }

  Mentions& found_;
  bool is_in_body_ = false;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

Mentions::Mentions(const Frontend& unit, const TokenStream& tokens) {
  for (clang::Decl* declaration : unit.context().getTranslationUnitDecl()->decls()) {
    if (tokens.has(declaration->getLocation())) MentionFinder(*this).TraverseDecl(declaration);
  }
}

void restore_places_of_callees(const Mentions& mentions, const TokenStream& tokens) {
  for (const Mentions::Call& call : mentions.calls) {
    auto* name = llvm::dyn_cast<clang::DeclRefExpr>(call.expression->getCallee()->IgnoreImpCasts());
    if (!name || name->getLocation().isValid() || !tokens.has(call.expression->getRParenLoc())) continue;
    const std::size_t last = tokens.opening(tokens.index(call.expression->getRParenLoc())) - 1;
    name->setLocation(tokens.location(tokens.spelling(last) == ")" ? tokens.opening(last) : last));
  }
}

void rename_hiding_locals(const Mentions& mentions, TokenStream& tokens) {
  for (const auto& [declaration, location] : mentions.locals) {
    if (!hides_from_checks(*declaration) || !tokens.has(location)) continue;
    const std::size_t token = tokens.index(location);
    tokens.replace({token, token}, name_in_twin(*declaration));
  }
}

std::string name_in_twin(const clang::NamedDecl& declaration) {
  return (is_function_local(declaration) && hides_from_checks(declaration) ? "clsan_users_" : "") +
         declaration.getNameAsString();
}

}  // namespace clsan::compiler
