// The one walk over a function. It rewrites each statement after its parts, so in `out[index[i]] = 0` the load of
// `index[i]` is replaced first, and its new text then becomes an operand of the store. On the way it keeps the bounds
// of pointers up to date through declarations, assignments, calls and returns, and gives each pass its turn.

#include "compiler/tool/rewrite/function_rewriter.h"

#include "compiler/tool/rewrite/accesses.h"
#include "compiler/tool/rewrite/built_ins.h"
#include "compiler/tool/rewrite/index_proofs.h"
#include "compiler/tool/rewrite/loop_hints.h"
#include "compiler/tool/rewrite/stored_pointers.h"

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

class FunctionRewriter {
 public:
  explicit FunctionRewriter(FunctionContext& function)
      : function_(function),
        passes_(function.unit.passes),
        provenance_(function.provenance),
        accesses_(function),
        stored_(function) {}

  void visit(const clang::Stmt* statement) {
    if (!statement || !visited_.insert(statement).second) return;
    if (isa<clang::UnaryExprOrTypeTraitExpr, clang::ConstantExpr, clang::OffsetOfExpr>(statement)) return;
    for (const auto& pass : passes_) pass->before(function_, *statement);
    const std::uint64_t checks_before = function_.checks;
    visit_parts(*statement);
    stored_.before(*statement);
    rewrite(*statement);
    if (body_of(statement)) rewrite_loop_hint(function_, *statement, function_.checks - checks_before);
    for (const auto& pass : passes_) pass->after(function_, *statement);
    stored_.after(*statement);
  }

 private:
  void visit_parts(const clang::Stmt& statement) {
    if (const auto* declarations = dyn_cast<clang::DeclStmt>(&statement)) {
      for (const clang::Decl* declaration : declarations->decls()) {
        if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) declare(*variable);
      }
    } else {
      const auto* binary = dyn_cast<clang::BinaryOperator>(&statement);
      if (binary && binary->getOpcode() == clang::BO_Assign) accesses_.note_if_copy(*binary);
      for (const clang::Stmt* child : statement.children()) visit(child);
    }
  }

  void rewrite(const clang::Stmt& statement) {
    if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(&statement)) {
      if (cast->getCastKind() == clang::CK_LValueToRValue) accesses_.load(cast->getSubExpr());
    } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(&statement); binary && binary->isAssignmentOp()) {
      assign(*binary);
    } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&statement);
               unary && unary->isIncrementDecrementOp()) {
      accesses_.step(*unary);
    } else if (const auto* call = dyn_cast<clang::CallExpr>(&statement)) {
      const Builtin* builtin = called_builtin(*call);
      builtin ? call_built_in(*call, *builtin) : call_helper(*call);
    } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(&statement)) {
      leave(*exit);
    } else if (const auto* assembly = dyn_cast<clang::AsmStmt>(&statement)) {
      const auto is_pointer = [](const clang::Expr* input) { return input->getType()->isPointerType(); };
      const auto is_memory = [&](const clang::Expr* output) { return !prove_in_bounds(function_, output); };
      if (llvm::any_of(assembly->inputs(), is_pointer) || llvm::any_of(assembly->outputs(), is_memory))
        provenance_.unknown();
    } else if (isa<clang::AtomicExpr>(statement)) {
      provenance_.unknown();
    }
  }

  void declare(const clang::VarDecl& variable) {
    if (!is_private_variable(variable)) return;
    const bool is_followed = variable.getType()->isPointerType() && !function_.effects.aliased.contains(&variable);
    const Code* bounds = is_followed ? &provenance_.follow(variable) : nullptr;
    const clang::Expr* first = variable.getInit();
    if (!first) return;
    visit(first);
    if (!variable.getType()->isPointerType()) return;
    if (const auto* braces = dyn_cast<clang::InitListExpr>(first))
      first = braces->getNumInits() == 1 ? braces->getInit(0) : nullptr;
    if (!bounds) return stored_.store(first);
    if (first && !is_null(first, function_.ast)) provenance_.record_origin(first, *bounds);
  }

  void assign(const clang::BinaryOperator& assignment) {
    const Code* bounds =
        assignment.getOpcode() == clang::BO_Assign ? provenance_.bounds_variable(assignment.getLHS()) : nullptr;
    if (!bounds) return accesses_.store(assignment);
    if (!is_null(assignment.getRHS(), function_.ast)) return provenance_.record_origin(assignment.getRHS(), *bounds);
    function_.replace(&assignment, *bounds + " = CLSAN_NULL; " + function_.text(&assignment));
  }

  void call_built_in(const clang::CallExpr& call, const Builtin& builtin) {
    if (builtin.kind == Builtin::Kind::address_space_cast) cast_address_space(call);
    if (builtin.asks(Formula::Op::local_id)) ask_local_id(call);
    guard_built_in(function_, call, builtin);
    for (const auto& pass : passes_) pass->call(function_, call, &builtin);
  }

  // The result is null if the pointer leads into another address space.
  void cast_address_space(const clang::CallExpr& call) {
    const clang::Expr* pointer = call.getArg(0);
    // Clang leaves this argument an lvalue.
    if (pointer->isGLValue()) accesses_.load(pointer);
    const bool is_stored = pointer->isGLValue() && !provenance_.bounds_variable(pointer);
    const Code from = is_stored ? provenance_.resolve(pointer) : provenance_.origin(pointer);
    const Code value = function_.fresh("value");
    const Code& bounds = provenance_.follow(call);
    function_.replace(&call, code::saved(value, function_.text(&call)) + bounds + " = " + value + " ? " + from +
                                 " : CLSAN_NULL; " + value);
  }

  void ask_local_id(const clang::CallExpr& call) {
    function_.summary.asks_local_id = true;
    if (!function_.unit.request.is_for_gpu) return;
    function_.unit.tokens.replace(&call, code::call("clsan_local_id", code::kContext, function_.text(call.getArg(0))));
  }

  void call_helper(const clang::CallExpr& call) {
    const clang::FunctionDecl* callee = call.getDirectCallee();
    if (!callee || !function_.unit.module.calls.defines(*callee)) return;
    TokenStream& tokens = function_.unit.tokens;
    std::vector<Code> steps;
    for (const auto& pass : passes_) pass->enter_helper(function_, call, steps);
    const Code context = steps.empty() ? code::kContext : "(" + code::join(steps, ", ") + ", " + code::kContext + ")";
    add_hidden_arguments(tokens, call, context,
                         [&](const clang::Expr* argument) { return provenance_.origin_of_argument(argument); });
    if (is_kernel(*callee)) tokens.replace(call.getCallee(), code::body_of_kernel(*callee));
    for (const auto& pass : passes_) pass->call(function_, call, nullptr);
    if (!call.getType()->isPointerType()) return;
    const Code value = function_.fresh("value");
    const Code& bounds = provenance_.follow(call);
    function_.replace(
        &call, "__auto_type " + value + " = " + function_.text(&call) + "; " + bounds + " = clsan->returned; " + value);
  }

  void leave(const clang::ReturnStmt& statement) {
    if (!function_.epilogue.empty() && !function_.deferred_jumps.contains(&statement))
      return function_.leave_by(statement, "", "goto " + Code(code::kExit) + ";");
    const clang::Expr* value = statement.getRetValue();
    if (!value || !function_.declaration.getReturnType()->isPointerType()) return;
    if (!is_null(value, function_.ast)) return provenance_.record_origin(value, "clsan->returned");
    const std::size_t keyword = function_.unit.tokens.index(statement.getReturnLoc());
    function_.unit.tokens.replace({keyword, keyword}, "for (clsan->returned = CLSAN_NULL;;) return");
  }

  FunctionContext& function_;
  const Passes& passes_;
  Provenance& provenance_;
  AccessRewriter accesses_;
  StoredPointers stored_;
  std::set<const clang::Stmt*> visited_;
};

}  // namespace

void rewrite_function(FunctionContext& function) {
  for (const auto& pass : function.unit.passes) pass->begin(function);
  FunctionRewriter(function).visit(function.declaration.getBody());
}

void add_hidden_arguments(TokenStream& tokens, const clang::CallExpr& call, const Code& context,
                          llvm::function_ref<Code(const clang::Expr*)> bounds_of) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  Code hidden = (call.getNumArgs() > 0 ? ", " : "") + context;
  const clang::FunctionDecl* definition = callee->getDefinition() ? callee->getDefinition() : callee;
  for (unsigned index = 0; index < std::min(definition->getNumParams(), call.getNumArgs()); ++index) {
    if (carries_bounds(definition->getParamDecl(index)->getType())) hidden += ", " + bounds_of(call.getArg(index));
  }
  const std::size_t close = tokens.index(call.getRParenLoc());
  tokens.replace({close, close}, hidden + ")");
}

}  // namespace clsan::compiler
