// The poison of an expression is worked out beside it and not inside it, so that floating-point expressions stay whole
// and the driver fuses the same operations. Loads leave theirs in temporaries:
//
//   sum += tile[i] * w;        becomes, in effect,        sum += (t = poison of tile[i], tile[i]) * w;
//                                                         poison_of_sum = merge(poison_of_sum, t, poison_of_w);
//
// A value that cannot be followed counts as written. device/poison.cl has the functions.
//
// Provenance goes back into a pointer's expression after it has been rewritten, so no part of one is replaced here.

#include "compiler/tool/passes/poison_values.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace clsan::compiler {
namespace {

using llvm::dyn_cast;
using llvm::isa;

// Halving keeps a sum of thousands of terms within a driver's limit on nested brackets.
Code merge_halves(llvm::ArrayRef<Code> terms) {
  if (terms.size() <= 1) return terms.empty() ? "" : terms[0];
  const std::size_t half = terms.size() / 2;
  return code::call("clsan_merge", merge_halves(terms.take_front(half)), merge_halves(terms.drop_front(half)));
}

Code merged(std::vector<Code> terms) {
  llvm::StringSet<> seen;
  std::erase_if(terms, [&](const Code& term) { return term.empty() || !seen.insert(term).second; });
  return merge_halves(terms);
}

Code applied(const char* function, const Code& poison, const auto&... arguments) {
  return poison.empty() ? "" : code::call(function, poison, arguments...);
}

bool clears_bits(const clang::Expr* operand) {
  const auto* operation = dyn_cast<clang::BinaryOperator>(operand->IgnoreParenCasts());
  return operation && (operation->isShiftOp() || operation->getOpcode() == clang::BO_And);
}

/// As in `x ^ x` and `x -= x`.
bool cancels_itself(const clang::BinaryOperator& operation) {
  const clang::VarDecl* left = named_variable(operation.getLHS());
  return left && left == named_variable(operation.getRHS()) &&
         llvm::is_contained({clang::BO_Xor, clang::BO_Sub, clang::BO_XorAssign, clang::BO_SubAssign},
                            operation.getOpcode());
}

}  // namespace

bool keeps_poison(const clang::BinaryOperator& update) {
  if (update.getOpcode() == clang::BO_MulAssign) return update.getType()->hasFloatingRepresentation();
  return !update.isShiftAssignOp() && update.getOpcode() != clang::BO_AndAssign &&
         update.getOpcode() != clang::BO_Assign;
}

void PoisonValues::before(const clang::Expr& expression) {
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(&expression)) {
    if (variables.has(*element) && !element->getIdx()->isIntegerConstantExpr(function_.ast))
      to_keep_[element->getIdx()] = Kept::index;
  }
  if (!flow_.reaches(&expression)) return;
  if (const auto* operation = dyn_cast<clang::BinaryOperator>(&expression)) return keep_for_operator(*operation);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&expression)) return keep_for_choice(*choice);
  const auto* call = dyn_cast<clang::CallExpr>(&expression);
  const Builtin* builtin = call ? called_builtin(*call) : nullptr;
  if (!builtin || call->getNumArgs() != 3) return;
  if (builtin->lanes == Builtin::Lanes::selected_bits) to_keep_[call->getArg(2)] = Kept::is_nonzero;
  if (builtin->lanes == Builtin::Lanes::selected)
    to_keep_[call->getArg(2)] = call->getType()->isVectorType() ? Kept::is_negative : Kept::is_nonzero;
}

void PoisonValues::keep_for_operator(const clang::BinaryOperator& operation) {
  const clang::Expr* left = operation.getLHS();
  const clang::Expr* right = operation.getRHS();
  if (const Absorbs absorbs = absorption_in(operation); absorbs != Absorbs::never) {
    const Kept lets_other_count = absorbs == Absorbs::if_zero ? Kept::is_nonzero : Kept::is_zero;
    if (flow_.reaches(right)) to_keep_[left] = lets_other_count;
    if (flow_.reaches(left)) to_keep_[right] = lets_other_count;
  } else if (operation.isLogicalOp() && flow_.reaches(right)) {
    to_keep_[right] = Kept::poison;
  }
}

void PoisonValues::keep_for_choice(const clang::ConditionalOperator& choice) {
  if (choice.getCond()->getType()->isVectorType()) {
    to_keep_[choice.getCond()] = Kept::is_negative;
    return;
  }
  if (choice.getType()->isPointerType() || !flow_.slots.of(choice.getType()).fit_in_word() ||
      constant_truth(*choice.getCond())) {
    return;
  }
  for (const clang::Expr* side : {choice.getTrueExpr(), choice.getFalseExpr()}) {
    if (flow_.reaches(side)) to_keep_[side] = Kept::poison;
  }
}

void PoisonValues::after(const clang::Expr& expression) {
  const auto kept = to_keep_.find(&expression);
  if (kept == to_keep_.end()) return;
  if (kept->second == Kept::poison) {
    const Code poison = of(expression);
    if (!poison.empty()) follow_with(expression, temporary_for(expression) + " = " + poison);
    return;
  }
  const Code value = function_.fresh("value");
  Code statement;
  if (kept->second == Kept::index) {
    statement = variables.index_for(expression) + " = " + value;
  } else {
    keep_lanes(expression, kept->second, value, statement);
  }
  if (!statement.empty())
    function_.replace(&expression, code::saved(value, function_.text(&expression)) + statement + "; " + value);
}

void PoisonValues::keep_lanes(const clang::Expr& operand, Kept test, const Code& value, Code& statement) {
  // The text has the type from before any implicit conversion.
  const clang::Expr& written = *operand.IgnoreImpCasts();
  const auto* vector = written.getType()->getAs<clang::VectorType>();
  if (const auto truth = vector ? std::nullopt : constant_truth(written); truth && test != Kept::is_negative) {
    lanes_[&operand] = *truth == (test == Kept::is_nonzero) ? "~0U" : "0U";
    return;
  }
  const std::uint64_t bits = 8 * size_of(vector ? vector->getElementType() : written.getType(), function_.ast);
  const Code comparison = test == Kept::is_zero ? " == 0" : " != 0";
  const auto bit = [&](const Code& lane) {
    return "(uint)(" + lane + (test == Kept::is_negative ? " >> " + code::spell(bits - 1) + " & 1" : comparison) + ")";
  };
  std::vector<Code> lanes;
  for (unsigned lane = 0; vector && lane < vector->getNumElements(); ++lane)
    lanes.push_back(bit(value + ".s" + llvm::hexdigit(lane, true)) + " << " + code::spell(lane));
  const Code& name = lanes_[&operand] = function_.fresh("lanes");
  function_.prologue += "uint " + name + " = 0;\n";
  statement = name + " = " + (vector ? code::join(lanes, " | ") : "-" + bit(value));
}

Code PoisonValues::lanes_kept_of(const clang::Expr& operand) const {
  const auto found = lanes_.find(&operand);
  return found == lanes_.end() ? "0U" : found->second;
}

std::optional<bool> PoisonValues::constant_truth(const clang::Expr& condition) const {
  bool truth = false;
  const bool is_constant = !flow_.reaches(&condition) && condition.isEvaluatable(function_.ast) &&
                           condition.EvaluateAsBooleanCondition(truth, function_.ast);
  return is_constant ? std::optional(truth) : std::nullopt;
}

Code PoisonValues::temporary() {
  Code name = function_.fresh("poison");
  function_.prologue += "clsan_Poison " + name + " = {};\n";
  return name;
}

Code PoisonValues::temporary_for(const clang::Expr& value, llvm::ArrayRef<std::uint32_t> lanes) {
  Code name = temporary();
  const Code taken = code::call("clsan_take", "&" + name);
  known_[value.IgnoreParens()] = lanes.empty() ? taken : gather_lanes(taken, lanes);
  return name;
}

void PoisonValues::follow_with(const clang::Expr& value, const Code& statement) {
  const Code name = function_.fresh("value");
  function_.replace(&value, code::saved(name, function_.text(&value)) + statement + "; " + name);
}

bool PoisonValues::passes_on_condition(const clang::Expr& choice) const {
  const clang::Expr* condition = condition_of(&choice);
  if (condition->getType()->isVectorType()) return true;
  if (!isa<clang::ConditionalOperator, clang::BinaryOperator>(choice) || choice.getType()->isVoidType()) return false;
  return llvm::none_of(choice.children(), [&](const clang::Stmt* part) {
    return part != condition && llvm::cast<clang::Expr>(part)->HasSideEffects(function_.ast);
  });
}

Code PoisonValues::of(const clang::Expr& value) {
  Terms terms;
  add(value, terms);
  return merged(std::move(terms));
}

Code PoisonValues::stored_by(const clang::BinaryOperator& assignment) {
  if (cancels_itself(assignment)) return "";
  const clang::Expr& target = *assignment.getLHS();
  Terms terms;
  add_as(target.getType(), *assignment.getRHS(), terms);
  if (!variables.has(target)) return merged(terms);
  if (keeps_poison(assignment)) terms.insert(terms.begin(), variables.read(target));
  const bool mixes = assignment.getOpcode() == clang::BO_OrAssign;
  return mixes ? applied("clsan_mixed", merged(terms)) : merged(terms);
}

void PoisonValues::add(const clang::Expr& value, Terms& terms) {
  const clang::Expr& bare_value = *value.IgnoreParens();
  if (const auto known = known_.find(&bare_value); known != known_.end()) return terms.push_back(known->second);
  if (!flow_.reaches(&bare_value) || !flow_.slots.of(value.getType()).fit_in_word()) return;
  if (isa<clang::DeclRefExpr>(bare_value) || last_step_of(&bare_value, function_.ast).base) {
    terms.push_back(variables.has(bare_value) ? variables.read(bare_value) : of_part(bare_value));
  } else if (const auto* cast = dyn_cast<clang::CastExpr>(&bare_value)) {
    add_cast(*cast, *cast->getSubExpr(), cast->getCastKind() == clang::CK_BitCast, terms);
  } else if (const auto* bits = dyn_cast<clang::AsTypeExpr>(&bare_value)) {
    add_cast(*bits, *bits->getSrcExpr(), true, terms);
  } else if (const auto* unary = dyn_cast<clang::UnaryOperator>(&bare_value)) {
    add(*unary->getSubExpr(), terms);
  } else if (const auto* operation = dyn_cast<clang::BinaryOperator>(&bare_value)) {
    add_operator(*operation, terms);
  } else if (const auto* choice = dyn_cast<clang::ConditionalOperator>(&bare_value)) {
    add_choice(*choice, terms);
  } else if (const auto* call = dyn_cast<clang::CallExpr>(&bare_value)) {
    add_call(*call, terms);
  } else if (const auto* literal = dyn_cast<clang::CompoundLiteralExpr>(&bare_value)) {
    add(*literal->getInitializer(), terms);
  } else if (const auto* block = dyn_cast<clang::StmtExpr>(&bare_value)) {
    add(*llvm::cast<clang::Expr>(block->getSubStmt()->getStmtExprResult()), terms);
  } else if (const auto* list = dyn_cast<clang::InitListExpr>(&bare_value)) {
    for (const auto& [slot, part] : flow_.slots.parts_of(*list))
      terms.push_back(applied("clsan_move", of(*part), 0, "~0U", slot));
  }
}

// A member or lanes of a value that is neither in memory nor in a variable.
Code PoisonValues::of_part(const clang::Expr& part) {
  const AccessStep step = last_step_of(&part, function_.ast);
  if (!step.base || step.base_is_pointer || step.kind == AccessStep::Kind::lane) return "";
  if (step.kind == AccessStep::Kind::swizzle) return gather_lanes(of(*step.base), step.lanes);
  const auto offset = flow_.slots.offset_of(*llvm::cast<clang::MemberExpr>(part).getMemberDecl());
  return offset ? applied("clsan_move", of(*step.base), *offset, spell_slots(slots_of(part)), 0) : "";
}

void PoisonValues::add_as(clang::QualType type, const clang::Expr& operand, Terms& terms) {
  const std::uint32_t slots = flow_.slots.of(type).used;
  if (slots == slots_of(operand)) return add(operand, terms);
  terms.push_back(applied("clsan_if_any", of(operand), spell_slots(slots)));
}

Code PoisonValues::of_as(clang::QualType type, const clang::Expr& operand) {
  Terms terms;
  add_as(type, operand, terms);
  return merged(std::move(terms));
}

void PoisonValues::add_cast(const clang::Expr& cast, const clang::Expr& operand, bool reinterprets, Terms& terms) {
  if (reinterprets && slots_of(cast) != slots_of(operand))
    return terms.push_back(applied("clsan_if_all", of(operand), slots_of(operand), slots_of(cast)));
  const bool narrows = cast.getType()->isIntegerType() && operand.getType()->isIntegerType() &&
                       size_of(cast.getType(), function_.ast) < size_of(operand.getType(), function_.ast);
  narrows ? terms.push_back(applied("clsan_some_bits", of(operand))) : add_as(cast.getType(), operand, terms);
}

void PoisonValues::add_operator(const clang::BinaryOperator& operation, Terms& terms) {
  const clang::QualType type = operation.getType();
  const clang::Expr& left = *operation.getLHS();
  const clang::Expr& right = *operation.getRHS();
  const clang::BinaryOperatorKind opcode = operation.getOpcode();
  if (cancels_itself(operation)) return;
  if (operation.isAssignmentOp() || operation.isCommaOp()) return add_as(type, right, terms);
  if (absorption_in(operation) != Absorbs::never) {
    const Code product = code::call("clsan_product", or_clean(of_as(type, left)), lanes_kept_of(left),
                                    or_clean(of_as(type, right)), lanes_kept_of(right));
    if (opcode == clang::BO_Or) return terms.push_back(applied("clsan_mixed", product));
    return terms.push_back(opcode == clang::BO_And ? applied("clsan_some_bits", product) : product);
  }
  const bool mixes = opcode == clang::BO_Or || ((opcode == clang::BO_Add || opcode == clang::BO_Xor) &&
                                                (clears_bits(&left) || clears_bits(&right)));
  if (mixes) return terms.push_back(applied("clsan_mixed", merged({of_as(type, left), of_as(type, right)})));
  if (operation.isShiftOp() || opcode == clang::BO_Rem) {
    terms.push_back(applied("clsan_some_bits", of_as(type, left)));
  } else if (!operation.isLogicalOp() || (flow_.reaches(&left) && passes_on_condition(operation))) {
    add_as(type, left, terms);
  }
  add_as(type, right, terms);
}

void PoisonValues::add_choice(const clang::ConditionalOperator& choice, Terms& terms) {
  const clang::Expr& condition = *choice.getCond();
  if (condition.getType()->isVectorType())
    return terms.push_back(of_selection(choice, *choice.getFalseExpr(), *choice.getTrueExpr(), condition));
  if (const auto truth = constant_truth(condition))
    return add(*(*truth ? choice.getTrueExpr() : choice.getFalseExpr()), terms);
  if (flow_.reaches(&condition) && passes_on_condition(choice)) add_as(choice.getType(), condition, terms);
  for (const clang::Expr* side : {choice.getTrueExpr(), choice.getFalseExpr()}) {
    if (to_keep_.contains(side)) add(*side, terms);
  }
}

Code PoisonValues::of_selection(const clang::Expr& value, const clang::Expr& first, const clang::Expr& second,
                                const clang::Expr& takes_second) {
  const clang::QualType type = value.getType();
  const Code chosen = code::call("clsan_select", or_clean(of_as(type, first)), or_clean(of_as(type, second)),
                                 lanes_kept_of(takes_second));
  return merged({of_as(type, takes_second), chosen});
}

void PoisonValues::add_call(const clang::CallExpr& call, Terms& terms) {
  const Builtin* builtin = called_builtin(call);
  if (!builtin || builtin->kind == Builtin::Kind::vector_transfer || builtin->lanes == Builtin::Lanes::rearranged)
    return;
  if (builtin->lanes != Builtin::Lanes::same) {
    const Code chosen = of_selection(call, *call.getArg(0), *call.getArg(1), *call.getArg(2));
    return terms.push_back(builtin->lanes == Builtin::Lanes::selected ? chosen : applied("clsan_mixed", chosen));
  }
  for (const clang::Expr* argument : call.arguments()) {
    const clang::QualType type = argument->getType();
    if (type->isPointerType()) continue;
    // One written lane may decide `any` or `all`.
    const bool is_vote = type->isVectorType() && type->hasIntegerRepresentation() && !call.getType()->isVectorType();
    is_vote ? add_cast(call, *argument, true, terms) : add_as(call.getType(), *argument, terms);
  }
}

}  // namespace clsan::compiler
