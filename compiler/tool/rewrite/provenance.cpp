#include "compiler/tool/rewrite/provenance.h"

#include "compiler/tool/rewrite/context.h"
#include "compiler/tool/rewrite/index_proofs.h"
#include "compiler/tool/rewrite/mentions.h"
#include "device/abi/faults.h"

namespace clsan::compiler {
namespace {

using clang::LangAS;
using llvm::dyn_cast;

Declared::Space space_of(const clang::ValueDecl& declaration) {
  const LangAS space = declaration.getType().getAddressSpace();
  if (space == LangAS::opencl_local) return Declared::Space::local_memory;
  if (space == LangAS::opencl_constant) return Declared::Space::constant_memory;
  return space == LangAS::opencl_global ? Declared::Space::global_memory : Declared::Space::private_memory;
}

bool is_last(const clang::FieldDecl& field) {
  return std::next(clang::RecordDecl::field_iterator(clang::DeclContext::decl_iterator(
             const_cast<clang::FieldDecl*>(&field)))) == field.getParent()->field_end();
}

/// Whether indexing past this member array is meant: it ends a struct that is reached through a pointer and is not one
/// of many, and so may run to the end of the buffer, or it is one view of a union.
bool is_open_ended(const clang::Expr* lvalue, const FunctionContext& function, bool is_the_array = true) {
  const auto stands_alone = [&](clang::QualType type) {
    return !function.unit.struct_arrays.has_neighbours(type, function.name);
  };
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    const auto& field = *llvm::cast<clang::FieldDecl>(member->getMemberDecl());
    if (field.getParent()->isUnion() && is_the_array) return true;
    const auto* array = function.ast.getAsConstantArrayType(field.getType());
    // An array of one element at the end stands for a flexible one.
    if (is_the_array && is_last(field) && array && array->getZExtSize() == 1 && !named_variable(member->getBase()))
      return true;
    if (!field.getParent()->isUnion() && !is_last(field)) return false;
    if (!member->isArrow()) return is_open_ended(member->getBase(), function, false);
    return (is_the_array && array && array->getZExtSize() == 1) || field.getParent()->isUnion() ||
           stands_alone(member->getBase()->getType()->getPointeeType());
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const auto index = element->getIdx()->getIntegerConstantExpr(function.ast);
    return index && *index == 0 && !element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType() &&
           stands_alone(element->getType());
  }
  return llvm::isa<clang::UnaryOperator>(lvalue) && stands_alone(lvalue->getType());
}

}  // namespace

Spaces spaces_of(clang::QualType pointer) {
  const LangAS space = pointer->getPointeeType().getAddressSpace();
  if (space == LangAS::opencl_generic) return {true, true, true};
  const bool in_local = space == LangAS::opencl_local;
  const bool in_private = space == LangAS::opencl_private || space == LangAS::Default;
  return {!in_local && !in_private, in_local, in_private};
}

Provenance::Provenance(FunctionContext& function) : function_(function) {
  for (const clang::ParmVarDecl* parameter : function.declaration.parameters()) {
    if (carries_bounds(parameter->getType()) && !function.effects.aliased.contains(parameter))
      variables_[parameter] = code::bounds_of_parameter(*parameter);
  }
}

Code Provenance::new_bounds() {
  Code name = function_.fresh("bounds");
  function_.prologue += "clsan_Bounds " + name + " = CLSAN_NULL;\n";
  return name;
}

Code Provenance::unknown() {
  function_.summary.has_unchecked_accesses = true;
  return code::kUnknownBounds;
}

const Code* Provenance::bounds_variable(const clang::Expr* variable) const {
  const auto found = variables_.find(named_variable(variable));
  return found == variables_.end() ? nullptr : &found->second;
}

const clang::ParmVarDecl* Provenance::unmoved_parameter(const clang::Expr* pointer) const {
  const auto* parameter = llvm::dyn_cast_or_null<clang::ParmVarDecl>(named_variable(pointer));
  return bounds_variable(pointer) && !function_.effects.assigned.contains(parameter) ? parameter : nullptr;
}

Code Provenance::origin_of_argument(const clang::Expr* pointer) {
  const Code bounds = origin(pointer);
  return function_.unit.request.is_lean() && !unmoved_parameter(pointer) ? code::call("clsan_moved", bounds) : bounds;
}

std::uint32_t Provenance::declared_index(const clang::ValueDecl& declaration, Declared::Kind kind) {
  UnitContext& unit = function_.unit;
  const auto [entry, is_new] = unit.declared.try_emplace(declaration.getCanonicalDecl(), unit.twin.declared.size());
  if (is_new) {
    unit.twin.declared.push_back(
        {declaration.getNameAsString(), kind, space_of(declaration), size_of(declaration.getType(), function_.ast)});
  }
  if (!abi::clsan_is_declared(abi::CLSAN_FIRST_DECLARED + entry->second))
    throw Unsupported("it has more than 28,000 arrays");
  return entry->second;
}

Code Provenance::bounds_of_variable(const clang::VarDecl& variable) {
  const clang::QualType type = variable.getType();
  if (type->isIncompleteType()) return unknown();
  function_.summary.has_unlisted_locals |= is_in_local_memory(type) && !function_.starts_kernel;
  const std::uint32_t index =
      declared_index(variable, type->isArrayType() ? Declared::Kind::array : Declared::Kind::variable);
  Code bounds = code::call("clsan_bounds", code::address_of("&" + name_in_twin(variable), type, function_.ast),
                           size_of(type, function_.ast), abi::CLSAN_FIRST_DECLARED + index);
  for (const auto& pass : function_.unit.passes) pass->extend_bounds(function_, variable, bounds);
  return bounds;
}

void Provenance::record_origin(const clang::Expr* pointer, const Code& target, bool narrows) {
  const Code bounds = origin(pointer, narrows);
  if (bounds == target) return;
  const Code value = function_.fresh("pointer");
  function_.replace(pointer, code::saved(value, function_.text(pointer)) + target + " = " + bounds + "; " + value);
}

const Code& Provenance::bounds_of_start(const clang::CastExpr& start) {
  Code& bounds = starts_[&start];
  if (bounds.empty()) bounds = new_bounds();
  return bounds;
}

const Code& Provenance::follow_number(const clang::CastExpr& start) {
  const Code& bounds = bounds_of_start(start);
  record_origin(start.getSubExpr(), bounds, false);
  return bounds;
}

Code Provenance::look_up(const Code& pointer, clang::QualType type, const Code* start) {
  const auto [in_global, in_local, in_private] = spaces_of(type);
  function_.summary.resolves = true;
  function_.summary.resolves_in_global |= in_global;
  const Code address = code::address_of(pointer, type->getPointeeType(), function_.ast);
  return start ? code::call("clsan_look_up_moved", code::kContext, *start, address, in_global, in_local, in_private)
               : code::call("clsan_look_up", code::kContext, address, in_global, in_local, in_private);
}

Code Provenance::resolve(const clang::Expr* pointer) {
  const Code value = function_.fresh("pointer");
  Code bounds = new_bounds();
  const clang::CastExpr* start = function_.address_arithmetic.start_of(*pointer);
  const Code found = look_up(value, pointer->getType(), start ? &bounds_of_start(*start) : nullptr);
  function_.replace(pointer, code::saved(value, function_.text(pointer)) + bounds + " = " + found + "; " + value);
  return bounds;
}

Code Provenance::origin(const clang::Expr* pointer, bool narrows) {
  pointer = pointer->IgnoreParens();
  if (pointer->getType()->isSamplerT()) return origin_of_sampler(pointer);
  const auto kept = [&](const Code& bounds) { return narrows ? bounds : code::call("clsan_widen", bounds); };
  if (const Code* bounds = bounds_variable(pointer)) return kept(*bounds);
  if (!pointer->getType()->isPointerType()) return unknown();
  if (is_null(pointer, function_.ast)) return code::kNullBounds;

  if (const auto* cast = dyn_cast<clang::CastExpr>(pointer)) return origin_of_cast(*cast, narrows);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(pointer)) return origin_of_choice(*choice, narrows);
  if (const auto result = results_.find(pointer); result != results_.end()) return kept(result->second);
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(pointer)) {
    if (unary->getOpcode() == clang::UO_AddrOf) return origin_of_object(unary->getSubExpr(), narrows);
    if (const Code* bounds = bounds_variable(unary->getSubExpr())) return kept(*bounds);
  }
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(pointer)) {
    const bool is_right = binary->isCommaOp() || !binary->getLHS()->getType()->isPointerType();
    if (!binary->isAssignmentOp()) return origin(is_right ? binary->getRHS() : binary->getLHS(), narrows);
    if (const Code* bounds = bounds_variable(binary->getLHS())) return kept(*bounds);
  }
  return resolve(pointer);
}

Code Provenance::origin_of_cast(const clang::CastExpr& cast, bool narrows) {
  const clang::Expr* operand = cast.getSubExpr();
  if (cast.getCastKind() == clang::CK_ArrayToPointerDecay) return origin_of_array(operand, narrows);
  if (cast.getCastKind() == clang::CK_LValueToRValue) return resolve(&cast);
  // A cast of a member array to another type is how programs walk a whole struct.
  if (operand->getType()->isPointerType()) return origin(operand, narrows && !llvm::isa<clang::ExplicitCastExpr>(cast));
  return llvm::isa<clang::ExplicitCastExpr>(cast) ? resolve(&cast) : unknown();
}

Code Provenance::origin_of_choice(const clang::ConditionalOperator& choice, bool narrows) {
  Code bounds = new_bounds();
  for (const clang::Expr* branch : {choice.getTrueExpr(), choice.getFalseExpr()}) {
    if (!is_null(branch, function_.ast)) {
      record_origin(branch, bounds, narrows);
    } else {
      function_.replace(choice.getCond(), bounds + " = CLSAN_NULL; " + function_.text(choice.getCond()));
    }
  }
  return bounds;
}

Code Provenance::origin_of_object(const clang::Expr* lvalue, bool narrows) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue)) {
    return member->isArrow() ? origin(member->getBase(), narrows) : origin_of_object(member->getBase(), narrows);
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue)) {
    const clang::Expr* base = element->getBase()->IgnoreParenImpCasts();
    const bool needs_no_narrowing = llvm::isa<clang::MemberExpr>(base) && prove_index(function_, *element);
    return needs_no_narrowing ? origin_of_object(base, narrows) : origin(element->getBase(), narrows);
  }
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(lvalue); unary && unary->getOpcode() == clang::UO_Deref) {
    return origin(unary->getSubExpr(), narrows);
  }
  const clang::VarDecl* variable = named_variable(lvalue);
  return variable ? bounds_of_variable(*variable) : unknown();
}

// The rows of an array of arrays are not told apart, as programs often walk all of them from the first.
Code Provenance::origin_of_array(const clang::Expr* array, bool narrows) {
  Code outer = origin_of_object(array, narrows);
  const auto* member = dyn_cast<clang::MemberExpr>(array->IgnoreParens());
  if (!member || !narrows || outer == code::kUnknownBounds || size_of(array->getType(), function_.ast) == 0 ||
      is_open_ended(member, function_)) {
    return outer;
  }
  const Code first = function_.fresh("pointer");
  Code bounds = new_bounds();
  const Code narrowed = code::call("clsan_narrow", outer, code::address_of(first, array->getType(), function_.ast),
                                   size_of(array->getType(), function_.ast),
                                   1 + declared_index(*member->getMemberDecl(), Declared::Kind::member_array));
  function_.replace(array, "__auto_type " + first + " = &(" + function_.text(array) + ")[0]; " + bounds + " = " +
                               narrowed + "; " + first);
  return bounds;
}

Code Provenance::origin_of_sampler(const clang::Expr* sampler) {
  constexpr std::uint64_t kNormalised = 0x1;
  constexpr std::uint64_t kAddressing = 0xE;
  if (const Code* bounds = bounds_variable(sampler)) return *bounds;
  const clang::VarDecl* variable = named_variable(sampler);
  if (variable && variable->getType()->isSamplerT()) {
    return variable->getAnyInitializer() ? origin_of_sampler(variable->getAnyInitializer()) : code::kNullBounds;
  }
  clang::Expr::EvalResult constant;
  if (!sampler->IgnoreParenCasts()->EvaluateAsInt(constant, function_.ast)) return code::kNullBounds;
  const std::uint64_t bits = constant.Val.getInt().getZExtValue();
  return (bits & kAddressing) != 0 ? code::kNullBounds : code::call("clsan_bounds", bits & kNormalised, 1, 0);
}

}  // namespace clsan::compiler
