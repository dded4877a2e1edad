// Finds reads of memory that nothing has written. A write sets its bytes in shadow memory, and a read needs them.
//
// Kernels often read a whole tile into variables, and then use only the elements that were written:
//
//   float left = tile[i - 1];
//   if (i > 0) sum += left;
//
// The check of such a read is deferred. The read sets a poison flag, and each use of the variable tests that flag.
// device/uninit.cl has the two functions.

#include "compiler/tool/passes/table.h"
#include "compiler/tool/rewrite/context.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

bool is_copy_to_local(const clang::Stmt* use, const clang::ParentMap& parents) {
  const auto* copy = llvm::dyn_cast_or_null<clang::BinaryOperator>(
      parents.getParentIgnoreParenImpCasts(const_cast<clang::Stmt*>(use)));
  return copy && copy->getOpcode() == clang::BO_Assign && is_in_local_memory(copy->getLHS()->getType());
}

class UninitPass final : public Pass {
 public:
  void begin(FunctionContext& /*function*/) override { deferred_.clear(); }

  void before(FunctionContext& function, const clang::Stmt& statement) override {
    const auto* declarations = dyn_cast<clang::DeclStmt>(&statement);
    if (!declarations) return;
    for (const clang::Decl* declaration : declarations->decls()) {
      const auto* variable = dyn_cast<clang::VarDecl>(declaration);
      if (variable && is_private_variable(*variable) && variable->getInit()) defer_if_maybe_unused(function, *variable);
    }
  }

  std::optional<Code> guard(FunctionContext& function, GuardedAccess& access) override {
    if (!access.shadow) return std::nullopt;
    std::vector<Code>& how = access.shadow->how;
    if (const auto check = deferred_.find(access.expression->IgnoreParens()); check != deferred_.end()) {
      how.emplace_back("0");
      set_poison_flag(function, access, check->second);
      return std::nullopt;
    }
    // An exchange is how kernels store atomically.
    if (access.reads && !access.exchanges) how.emplace_back("CLSAN_NEEDS");
    if (access.writes) how.emplace_back("CLSAN_SETS");
    return std::nullopt;
  }

  [[nodiscard]] bool follows(const clang::VarDecl* variable) const override { return check_of(variable) != nullptr; }

  void read(FunctionContext& function, const clang::Expr& lvalue, const clang::VarDecl& variable) override {
    const DeferredCheck& check = *check_of(&variable);
    function.replace(&lvalue, code::call("clsan_use_poison", code::kContext, check.site, "&" + check.flag) + "; " +
                                  function.text(&lvalue));
  }

  // A variable that is assigned no longer holds what was read.
  void after(FunctionContext& function, const clang::Stmt& statement) override {
    const auto* assignment = dyn_cast<clang::BinaryOperator>(&statement);
    if (!assignment || assignment->getOpcode() != clang::BO_Assign) return;
    const DeferredCheck* check = check_of(named_variable(assignment->getLHS()));
    if (!check) return;
    const Code value = function.fresh("value");
    function.replace(assignment, code::saved(value, function.text(assignment)) + check->flag + " = 0; " + value);
  }

 private:
  struct DeferredCheck {
    bool is_copied = false;  ///< To local memory, where the value may still go unused.
    std::uint32_t site = 0;
    Code flag;  ///< The poison flag's name, once the read has been rewritten.
  };

  void defer_if_maybe_unused(FunctionContext& function, const clang::VarDecl& variable) {
    const clang::Expr* value = variable.getInit()->IgnoreParenImpCasts();
    if (!is_in_local_memory(value->getType()) || function.effects.aliased.contains(&variable)) return;
    const auto comes_later = [&](const clang::Stmt* part) {
      return function.unit.tokens.index(part->getBeginLoc()) > function.unit.tokens.index(variable.getLocation());
    };
    bool may_be_skipped = function.effects.assigned.contains(&variable);
    bool is_sure_to_be_used = false;
    bool is_copied = false;
    for_each_node(function.declaration.getBody(), [&](const clang::Stmt* part) {
      may_be_skipped |=
          isa<clang::ReturnStmt, clang::GotoStmt, clang::BreakStmt, clang::ContinueStmt>(part) && comes_later(part);
      const auto* name = dyn_cast<clang::DeclRefExpr>(part);
      if (!name || name->getDecl() != &variable) return;
      if (is_copy_to_local(part, function.parents)) {
        is_copied = true;
        return;
      }
      while (part && !(condition_of(part) && comes_later(part))) part = function.parents.getParent(part);
      is_sure_to_be_used |= !part && !may_be_skipped;
    });
    if (!is_sure_to_be_used) deferred_[value] = {.is_copied = is_copied};
  }

  static void set_poison_flag(FunctionContext& function, GuardedAccess& access, DeferredCheck& check) {
    check.site = access.site;
    check.flag = function.fresh("poison");
    function.site(access.site).may_go_unused = check.is_copied;
    function.prologue += "ulong " + check.flag + " = 0;\n";
    const std::vector<bool>& used = access.shadow->used;
    const Code first_used = access.address + " + " + code::spell(llvm::find(used, true) - used.begin());
    access.shadow->first =
        check.flag + " = " + code::call("clsan_poison", code::kContext, access.bounds, first_used, access.is_outside());
  }

  /// Null unless the variable, which may be null, holds the value of a read whose check is deferred.
  [[nodiscard]] const DeferredCheck* check_of(const clang::VarDecl* variable) const {
    if (!variable || !variable->getInit()) return nullptr;
    const auto check = deferred_.find(variable->getInit()->IgnoreParenImpCasts());
    return check == deferred_.end() || check->second.flag.empty() ? nullptr : &check->second;
  }

  std::map<const clang::Expr*, DeferredCheck> deferred_;  ///< By the lvalue that is read.
};

}  // namespace

std::unique_ptr<Pass> make_uninit_pass(const PassInputs& /*inputs*/) { return std::make_unique<UninitPass>(); }

}  // namespace clsan::compiler
