// The walk over a function, and the statements that move pointers about.

#include <clang/AST/Attr.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/tool/rewrite/function_rewriter.h"
#include "compiler/tool/analysis/joins.h"
#include "compiler/tool/analysis/read_only_intervals.h"
#include "compiler/tool/analysis/synchronisation.h"

namespace clsan::compiler {

using llvm::dyn_cast;
using llvm::isa;

bool carries_bounds(clang::QualType type) { return type->isPointerType() || type->isImageType() || type->isSamplerT(); }

// With a generic address space, one place has different numbers in different spaces. Generic ones are comparable.
std::string address_of(const clang::ASTContext& context, const std::string& pointer, clang::QualType type) {
  const bool converts = context.getLangOpts().OpenCLGenericAddressSpace &&
                        type->getPointeeType().getAddressSpace() != clang::LangAS::opencl_constant;
  return (converts ? "CLSAN_GENERIC_ADDRESS(" : "(ulong)(") + pointer + ")";
}

std::string saved(const std::string& name, const std::string& expression) {
  return "__auto_type " + name + " = ((void)0, (" + expression + ")); ";
}

std::string bounds_of_parameter(unsigned index) { return "clsan_bounds_" + std::to_string(index); }

FunctionRewriter::FunctionRewriter(Workpiece& unit, const clang::FunctionDecl& function, GroupSize largest_group,
                                   bool starts_kernel)
    : unit_(unit),
      context_(unit.frontend.context()),
      function_(function),
      starts_kernel_(starts_kernel),
      parents_(function.getBody()),
      changes_(function.getBody()),
      ranges_(context_, changes_, largest_group) {}

std::string FunctionRewriter::rewrite() {
  for (const clang::ParmVarDecl* parameter : function_.parameters()) {
    if (!carries_bounds(parameter->getType()) || changes_.exposed.contains(parameter)) continue;
    companions_[parameter] = bounds_of_parameter(parameter->getFunctionScopeIndex());
  }
  if (unit_.uniformity) {
    convergence_.emplace(function_, unit_.survey, *unit_.uniformity, unit_.next_scope);
    lulls_ = find_lulls(function_, starts_kernel_);
    traits.may_part = convergence_->scoped_votes > 0;
    traits.has_votes = traits.may_part || !convergence_->certain.empty() || !convergence_->delays.by_last.empty();
    traits.skippable_barriers = convergence_->scoped_votes;
    traits.is_foreseeable = convergence_->is_foreseeable;
    find_synchronisation(function_, traits);
  }
  if (!unit_.is_for_gpu)
    funnels_ = find_funnels(function_, unit_.survey, convergence_ ? convergence_->delays : Delays{});
  traits.has_barriers = unit_.survey.needs_whole_group(link_name(function_));
  visit(function_.getBody());
  return prologue_;
}

// A leading parenthesis would read as a vector literal after a cast.
void FunctionRewriter::replace(const clang::Expr* expression, const std::string& statements) {
  unit_.tokens.replace(expression, "__extension__ ({ " + statements + "; })");
}

std::uint64_t FunctionRewriter::size_of(clang::QualType type) const {
  return type->isIncompleteType() ? 0 : context_.getTypeSizeInChars(type).getQuantity();
}

std::uint64_t FunctionRewriter::data_size_of(clang::QualType type) const {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getNumElements() * size_of(vector->getElementType()) : size_of(type);
}

bool FunctionRewriter::is_null(const clang::Expr* pointer) const {
  return pointer->IgnoreParenCasts()->isNullPointerConstant(context_, clang::Expr::NPC_NeverValueDependent) !=
         clang::Expr::NPCK_NotNull;
}

void FunctionRewriter::visit_children(const clang::Stmt* statement) {
  for (const clang::Stmt* child : statement->children()) visit(child);
}

void FunctionRewriter::visit(const clang::Stmt* statement) {
  if (!statement || !visited_.insert(statement).second) return;
  if (isa<clang::UnaryExprOrTypeTraitExpr, clang::ConstantExpr, clang::OffsetOfExpr>(statement)) return;
  const llvm::SaveAndRestore lull(is_in_lull_, is_in_lull_ || lulls_.contains(statement));
  if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement)) {
    for (const clang::Decl* declaration : declarations->decls()) {
      if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) declare(*variable);
    }
  } else if (const auto* loop = dyn_cast<clang::ForStmt>(statement)) {
    for (const clang::Stmt* part : std::array<const clang::Stmt*, 3>{loop->getInit(), loop->getCond(), loop->getInc()})
      visit(part);
    ranges_.inside(*loop, [&] { visit(loop->getBody()); });
  } else {
    if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
        binary && binary->getOpcode() == clang::BO_Assign)
      note_if_copy(*binary);
    visit_children(statement);
  }

  if (const auto* cast = dyn_cast<clang::ImplicitCastExpr>(statement)) {
    if (cast->getCastKind() == clang::CK_LValueToRValue) load(cast->getSubExpr());
  } else if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement); binary && binary->isAssignmentOp()) {
    const std::string* bounds = binary->getOpcode() == clang::BO_Assign ? companion(binary->getLHS()) : nullptr;
    bounds ? assign_pointer(*binary, *bounds) : store(*binary);
    if (binary->getOpcode() == clang::BO_Assign) forget_idle_read(*binary);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(statement); unary && unary->isIncrementDecrementOp()) {
    step(*unary);
  } else if (const auto* called = dyn_cast<clang::CallExpr>(statement)) {
    call(*called);
  } else if (const auto* exit = dyn_cast<clang::ReturnStmt>(statement)) {
    leave(*exit);
  } else if (const auto* assembly = dyn_cast<clang::AsmStmt>(statement)) {
    const auto is_pointer = [](const clang::Expr* input) { return input->getType()->isPointerType(); };
    const auto is_memory = [&](const clang::Expr* output) { return !is_proven(output); };
    if (llvm::any_of(assembly->inputs(), is_pointer) || llvm::any_of(assembly->outputs(), is_memory)) unknown();
  } else if (isa<clang::AtomicExpr>(statement)) {
    unknown();
  }
  if (body_of(statement)) finish_loop(statement);
  if (convergence_) {
    vote(statement);
    apply(convergence_->delays, statement);
  }
  apply(funnels_, statement);
}

void FunctionRewriter::declare(const clang::VarDecl& variable) {
  const clang::LangAS space = variable.getType().getAddressSpace();
  if (!variable.hasLocalStorage() || space == clang::LangAS::opencl_constant || space == clang::LangAS::opencl_local)
    return;
  const bool is_followed = variable.getType()->isPointerType() && !changes_.exposed.contains(&variable);
  if (is_followed) companions_[&variable] = new_bounds();
  const clang::Expr* first = variable.getInit();
  if (!first) return;
  if (convergence_) note_if_idle(variable);
  visit(first);
  ranges_.declare(variable);
  if (const auto* braces = dyn_cast<clang::InitListExpr>(first); braces && is_followed) {
    first = braces->getNumInits() == 1 ? braces->getInit(0) : nullptr;
  }
  if (is_followed && first && !is_null(first)) record_origin(first, companions_[&variable]);
}

void FunctionRewriter::assign_pointer(const clang::BinaryOperator& assignment, const std::string& bounds) {
  if (!is_null(assignment.getRHS())) return record_origin(assignment.getRHS(), bounds);
  replace(&assignment, bounds + " = CLSAN_NULL; " + text(&assignment));
}

void add_hidden_arguments(TokenStream& tokens, const clang::CallExpr& called, const std::string& context,
                          llvm::function_ref<std::string(const clang::Expr*)> bounds_of) {
  const clang::FunctionDecl* callee = called.getDirectCallee();
  std::string hidden = (called.getNumArgs() > 0 ? ", " : "") + context;
  const clang::FunctionDecl* definition = callee->getDefinition() ? callee->getDefinition() : callee;
  for (unsigned index = 0; index < std::min(definition->getNumParams(), called.getNumArgs()); ++index) {
    if (carries_bounds(definition->getParamDecl(index)->getType())) hidden += ", " + bounds_of(called.getArg(index));
  }
  const std::size_t close = tokens.index(called.getRParenLoc());
  tokens.replace({close, close}, hidden + ")");
}

void FunctionRewriter::call(const clang::CallExpr& called) {
  if (const Builtin* builtin = called_builtin(called)) return built_in(called, *builtin);
  const clang::FunctionDecl* callee = called.getDirectCallee();
  if (!callee || !unit_.survey.defines(*callee)) return;
  add_hidden_arguments(unit_.tokens, called, "clsan", [&](const clang::Expr* argument) { return origin(argument); });
  if (callee->hasAttr<clang::OpenCLKernelAttr>()) {
    unit_.tokens.replace(called.getCallee(), "clsan_body_of_" + callee->getNameAsString());
  }
  if (convergence_ && unit_.survey.needs_whole_group(link_name(*callee))) rejoin_after(called);
  if (!called.getType()->isPointerType()) return;
  const std::string value = fresh("value");
  const std::string& bounds = returned_[&called] = new_bounds();
  replace(&called, "__auto_type " + value + " = " + text(&called) + "; " + bounds + " = clsan->returned; " + value);
}

void FunctionRewriter::leave(const clang::ReturnStmt& statement) {
  const bool is_delayed =
      funnels_.by_jump.contains(&statement) || (convergence_ && convergence_->delays.by_jump.contains(&statement));
  if (convergence_ && starts_kernel_ && !is_delayed) return leave_by(statement, "", "goto clsan_exit;");
  const clang::Expr* value = statement.getRetValue();
  if (!value || !function_.getReturnType()->isPointerType()) return;
  if (!is_null(value)) return record_origin(value, "clsan->returned");
  const std::size_t keyword = unit_.tokens.index(statement.getReturnLoc());
  unit_.tokens.replace({keyword, keyword}, "for (clsan->returned = CLSAN_NULL;;) return");
}

TokenStream::Span FunctionRewriter::whole_span(const clang::Stmt* statement) const {
  TokenStream::Span span = unit_.tokens.span(statement->getSourceRange());
  if (unit_.tokens.spelling(span.last) != ";" && unit_.tokens.spelling(span.last + 1) == ";") ++span.last;
  return span;
}

void FunctionRewriter::surround(const clang::Stmt* statement, const std::string& before, const std::string& after) {
  const TokenStream::Span span = whole_span(statement);
  unit_.tokens.replace(span, "{ " + before + unit_.tokens.text(span) + after + " }");
}

}  // namespace clsan::compiler
