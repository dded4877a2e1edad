// Which memory a pointer came from.

#include "compiler/tool/rewrite/function_rewriter.h"
#include "compiler/tool/rewrite/mentions.h"

namespace clsan::compiler {
namespace {

using clang::LangAS;
using llvm::dyn_cast;

const char* space_name(LangAS space) {
  if (space == LangAS::opencl_local) return "local";
  if (space == LangAS::opencl_constant) return "constant";
  return space == LangAS::opencl_global ? "global" : "private";
}

bool is_last(const clang::FieldDecl& field) {
  return std::next(clang::RecordDecl::field_iterator(clang::DeclContext::decl_iterator(
             const_cast<clang::FieldDecl*>(&field)))) == field.getParent()->field_end();
}

/// Whether indexing past this member array is meant: it ends a struct that is reached through a pointer, and so may
/// run to the end of the buffer, or it is one view of a union.
bool is_open_ended(const clang::Expr* lvalue, const clang::ASTContext& context, bool is_the_array = true) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    const auto& field = *llvm::cast<clang::FieldDecl>(member->getMemberDecl());
    if (field.getParent()->isUnion() && is_the_array) return true;
    const auto* array = context.getAsConstantArrayType(field.getType());
    // An array of one element at the end stands for a flexible one.
    if (is_the_array && is_last(field) && array && array->getZExtSize() == 1 && !named_variable(member->getBase()))
      return true;
    return (field.getParent()->isUnion() || is_last(field)) &&
           (member->isArrow() || is_open_ended(member->getBase(), context, false));
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const auto index = element->getIdx()->getIntegerConstantExpr(context);
    return index && *index == 0 && !element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType();
  }
  return llvm::isa<clang::UnaryOperator>(lvalue);
}

}  // namespace

std::string FunctionRewriter::new_bounds() {
  std::string name = fresh("bounds");
  prologue_ += "clsan_Bounds " + name + " = CLSAN_NULL;\n";
  return name;
}

std::string FunctionRewriter::unknown() {
  traits.knows_all_origins = false;
  return kUnknownBounds;
}

const std::string* FunctionRewriter::companion(const clang::Expr* variable) const {
  const auto found = companions_.find(named_variable(variable));
  return found == companions_.end() ? nullptr : &found->second;
}

std::uint32_t FunctionRewriter::declared_index(const clang::ValueDecl& declaration, const std::string& description) {
  const auto [entry, is_new] = unit_.declared.try_emplace(declaration.getCanonicalDecl(), unit_.twin.declared.size());
  if (is_new) unit_.twin.declared.push_back({declaration.getNameAsString(), description});
  if (kFirstDeclared + entry->second >= kNullObject) throw Unsupported("it has more than 60,000 arrays");
  return entry->second;
}

std::string FunctionRewriter::bounds_of_variable(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  if (type->isIncompleteType()) return unknown();
  const std::string sort =
      std::string(space_name(type.getAddressSpace())) + (type->isArrayType() ? " array" : " variable");
  return shadowed(variable, "clsan_bounds(" +
                                address_of(context_, "&" + name_in_twin(variable), context_.getPointerType(type)) +
                                ", " + std::to_string(size_of(type)) + ", " +
                                std::to_string(kFirstDeclared + declared_index(variable, sort)) + ")");
}

void FunctionRewriter::record_origin(const clang::Expr* pointer, const std::string& target, bool narrows) {
  const std::string bounds = origin(pointer, narrows);
  if (bounds == target) return;
  const std::string value = fresh("pointer");
  replace(pointer, saved(value, text(pointer)) + target + " = " + bounds + "; " + value);
}

std::string FunctionRewriter::resolve(const clang::Expr* pointer) {
  const LangAS space = pointer->getType()->getPointeeType().getAddressSpace();
  const bool in_global =
      space == LangAS::opencl_global || space == LangAS::opencl_constant || space == LangAS::opencl_generic;
  const bool in_local = space == LangAS::opencl_local || space == LangAS::opencl_generic;
  traits.knows_all_origins = false;
  if (!in_global && !in_local) return kUnknownBounds;
  traits.resolves = true;
  const std::string value = fresh("pointer");
  std::string bounds = new_bounds();
  replace(pointer, saved(value, text(pointer)) + bounds + " = clsan_resolve(clsan, " +
                       address_of(context_, value, pointer->getType()) + (in_global ? ", 1" : ", 0") +
                       (in_local ? ", 1); " : ", 0); ") + value);
  return bounds;
}

std::string FunctionRewriter::origin(const clang::Expr* pointer, bool narrows) {
  pointer = pointer->IgnoreParens();
  if (pointer->getType()->isSamplerT()) return origin_of_sampler(pointer);
  const auto kept = [&](const std::string& bounds) { return narrows ? bounds : "clsan_widen(" + bounds + ")"; };
  if (const std::string* bounds = companion(pointer)) return kept(*bounds);
  if (!pointer->getType()->isPointerType()) return unknown();
  if (is_null(pointer)) return "CLSAN_NULL";

  if (const auto* cast = dyn_cast<clang::CastExpr>(pointer)) return origin_of_cast(*cast, narrows);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(pointer)) return origin_of_choice(*choice, narrows);
  if (const auto called = returned_.find(dyn_cast<clang::CallExpr>(pointer)); called != returned_.end())
    return kept(called->second);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(pointer)) {
    if (unary->getOpcode() == clang::UO_AddrOf) return origin_of_object(unary->getSubExpr(), narrows);
    if (const std::string* bounds = companion(unary->getSubExpr())) return kept(*bounds);
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(pointer)) {
    const bool is_right = binary->isCommaOp() || !binary->getLHS()->getType()->isPointerType();
    if (!binary->isAssignmentOp()) return origin(is_right ? binary->getRHS() : binary->getLHS(), narrows);
    if (const std::string* bounds = companion(binary->getLHS())) return kept(*bounds);
  }
  return resolve(pointer);
}

std::string FunctionRewriter::origin_of_cast(const clang::CastExpr& cast, bool narrows) {
  const clang::Expr* operand = cast.getSubExpr();
  if (cast.getCastKind() == clang::CK_ArrayToPointerDecay) return origin_of_array(operand, narrows);
  if (cast.getCastKind() == clang::CK_LValueToRValue) return resolve(&cast);
  // A cast of a member array to another type is how programs walk a whole struct.
  if (operand->getType()->isPointerType()) return origin(operand, narrows && !llvm::isa<clang::ExplicitCastExpr>(cast));
  return llvm::isa<clang::ExplicitCastExpr>(cast) ? resolve(&cast) : unknown();
}

std::string FunctionRewriter::origin_of_choice(const clang::ConditionalOperator& choice, bool narrows) {
  std::string bounds = new_bounds();
  for (const clang::Expr* branch : {choice.getTrueExpr(), choice.getFalseExpr()}) {
    if (!is_null(branch)) {
      record_origin(branch, bounds, narrows);
    } else {
      replace(choice.getCond(), bounds + " = CLSAN_NULL; " + text(choice.getCond()));
    }
  }
  return bounds;
}

std::string FunctionRewriter::origin_of_object(const clang::Expr* lvalue, bool narrows) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    return member->isArrow() ? origin(member->getBase(), narrows) : origin_of_object(member->getBase(), narrows);
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const clang::Expr* base = element->getBase()->IgnoreParenImpCasts();
    const bool needs_no_narrowing = llvm::isa<clang::MemberExpr>(base) && is_in_its_array(*element);
    return needs_no_narrowing ? origin_of_object(base, narrows) : origin(element->getBase(), narrows);
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue); unary && unary->getOpcode() == clang::UO_Deref) {
    return origin(unary->getSubExpr(), narrows);
  }
  const clang::VarDecl* variable = named_variable(lvalue);
  return variable ? bounds_of_variable(*variable) : unknown();
}

// The rows of an array of arrays are not told apart, as programs often walk all of them from the first.
std::string FunctionRewriter::origin_of_array(const clang::Expr* array, bool narrows) {
  std::string outer = origin_of_object(array, narrows);
  const auto* member = dyn_cast<clang::MemberExpr>(array->IgnoreParens());
  if (!member || !narrows || outer == kUnknownBounds || size_of(array->getType()) == 0 ||
      is_open_ended(member, context_)) {
    return outer;
  }
  const std::string first = fresh("pointer");
  std::string bounds = new_bounds();
  replace(array, "__auto_type " + first + " = &(" + text(array) + ")[0]; " + bounds + " = clsan_narrow(" + outer +
                     ", " + address_of(context_, first, context_.getPointerType(array->getType())) + ", " +
                     std::to_string(size_of(array->getType())) + ", " +
                     std::to_string(1 + declared_index(*member->getMemberDecl(), "member array")) + "); " + first);
  return bounds;
}

std::string FunctionRewriter::origin_of_sampler(const clang::Expr* sampler) {
  constexpr std::uint64_t kNormalised = 0x1;
  constexpr std::uint64_t kAddressing = 0xE;
  if (const std::string* bounds = companion(sampler)) return *bounds;
  const clang::VarDecl* variable = named_variable(sampler);
  if (variable && variable->getType()->isSamplerT()) {
    return variable->getAnyInitializer() ? origin_of_sampler(variable->getAnyInitializer()) : "CLSAN_NULL";
  }
  clang::Expr::EvalResult constant;
  if (!sampler->IgnoreParenCasts()->EvaluateAsInt(constant, context_)) return "CLSAN_NULL";
  const std::uint64_t bits = constant.Val.getInt().getZExtValue();
  return (bits & kAddressing) != 0 ? "CLSAN_NULL" : "clsan_bounds(" + std::to_string(bits & kNormalised) + ", 1, 0)";
}

}  // namespace clsan::compiler
