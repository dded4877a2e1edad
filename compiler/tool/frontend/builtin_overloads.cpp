#include "compiler/tool/frontend/builtin_overloads.h"

#include <clang/AST/ASTMutationListener.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

#include <set>

namespace clsan::compiler {
namespace {

bool have_same_parameters(const clang::FunctionDecl& one, const clang::FunctionDecl& other) {
  clang::ASTContext& context = one.getASTContext();
  const auto type_of = [&](const clang::ParmVarDecl* parameter) {
    return context.removeAddrSpaceQualType(parameter->getType()).getCanonicalType().getUnqualifiedType();
  };
  return llvm::equal(llvm::map_range(one.parameters(), type_of), llvm::map_range(other.parameters(), type_of));
}

class BuiltinOverloads : public clang::SemaConsumer, clang::ASTMutationListener {
 public:
  void InitializeSema(clang::Sema& sema) override {
    sema_ = &sema;
    sema.getASTContext().setASTMutationListener(this);
  }

 private:
  void AddedVisibleDecl(const clang::DeclContext* /*context*/, const clang::Decl* declaration) override {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    if (!function || function->isImplicit() || !function->getLexicalDeclContext()->isTranslationUnit()) return;
    const clang::IdentifierInfo* name = function->getIdentifier();
    if (name && name->getBuiltinID() == 0 && seen_.insert(name).second) declare_builtins_beside(*function);
  }

  void declare_builtins_beside(const clang::FunctionDecl& function) {
    clang::LookupResult found(*sema_, function.getDeclName(), function.getLocation(), clang::Sema::LookupOrdinaryName);
    if (!sema_->getExternalSource()->LookupUnqualified(found, sema_->TUScope)) return;
    const auto is_replaced = [&](const clang::NamedDecl* builtin) {
      return builtin->getAsFunction() && have_same_parameters(*builtin->getAsFunction(), function);
    };
    // A driver that accepts such a function does not have the built-ins in sight.
    const bool would_conflict = function.isStatic() || !function.hasAttr<clang::OverloadableAttr>();
    if (would_conflict && llvm::any_of(found, is_replaced)) return;
    for (clang::NamedDecl* builtin : found) {
      if (is_replaced(builtin)) continue;
      sema_->TUScope->AddDecl(builtin);
      sema_->IdResolver.AddDecl(builtin);
    }
  }

  clang::Sema* sema_ = nullptr;
  std::set<const clang::IdentifierInfo*> seen_;
};

}  // namespace

std::unique_ptr<clang::ASTConsumer> keep_overloaded_builtins_visible() { return std::make_unique<BuiltinOverloads>(); }

}  // namespace clsan::compiler
