#include <clang/AST/ExprCXX.h>

#include <algorithm>

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/analysis/divisions.h"
#include "compiler/tool/analysis/index_variables.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/executor.h"
#include "compiler/tool/facts/provable.h"

namespace clsan::compiler {
namespace {

using namespace clang;
using Op = Formula::Op;

constexpr std::size_t most_accesses = 32;
constexpr std::size_t most_divisors = 16;

std::int64_t stride_of(QualType pointer, const ASTContext& context) {
  return pointer->isVoidPointerType() ? 1 : size_of(pointer->getPointeeType(), context);
}

}  // namespace

std::optional<IntegerType> SymbolicExecutor::integer_type(QualType type) const {
  if (!type->isIntegerType() || type->isBitIntType() || size_of(type, context_) > 8) return std::nullopt;
  return IntegerType{static_cast<std::uint8_t>(context_.getTypeSize(type)), type->isSignedIntegerOrEnumerationType()};
}

SymbolicValue SymbolicExecutor::convert(const SymbolicValue& number, QualType type) const {
  const auto integer = integer_type(type);
  if (!integer) return {};
  return (type->isBooleanType() ? number.negated().negated() : number).as(*integer);
}

SymbolicExecutor::Value SymbolicExecutor::advance(const Value& pointer, const SymbolicValue& count,
                                                  std::int64_t stride) const {
  if (!pointer.parameter) return {};
  if (count.constant_value() == 0) return pointer;
  SymbolicValue bytes = count.as(SymbolicValue::wide);
  if (stride != 1) bytes = SymbolicValue(Op::multiply, SymbolicValue::wide, {bytes, SymbolicValue::constant(stride)});
  if (pointer.number.constant_value() != 0)
    bytes = SymbolicValue(Op::add, SymbolicValue::wide, {pointer.number, bytes});
  // Addresses wrap at the width of a pointer.
  return {convert(bytes, context_.getPointerDiffType()).as(SymbolicValue::wide), pointer.parameter};
}

bool SymbolicExecutor::is_followed(const VarDecl* variable) {
  if (!variable || !variable->hasLocalStorage() || variable->hasAttr<BlocksAttr>()) return false;
  const QualType type = variable->getType();
  return (type->isPointerType() || type->isIntegerType()) && type.getAddressSpace() != LangAS::opencl_local &&
         !effects_.of(call_.function->getBody()).aliased.contains(variable);
}

SymbolicValue SymbolicExecutor::constant(const Expr* expression) const {
  const auto type = integer_type(expression->getType());
  Expr::EvalResult result;
  if (!type || !expression->EvaluateAsInt(result, context_)) return {};
  return SymbolicValue::constant(static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue()), *type);
}

SymbolicValue SymbolicExecutor::test(const Expr* condition) {
  const Value value = evaluate(condition);
  if (!condition->getType()->isIntegerType()) return {};
  const SymbolicValue folded = value.number ? constant(condition) : SymbolicValue();
  return folded ? folded : value.number;
}

SymbolicValue SymbolicExecutor::unknown(IntegerType type) { return {Op::unknown, type, {}, ++unknowns_}; }

SymbolicExecutor::Value SymbolicExecutor::evaluate(const Expr* expression) {
  Value value = evaluate_exactly(expression);
  const auto type = finds_possible_ && !value.number ? integer_type(expression->getType()) : std::nullopt;
  // A char or a short that was made from a float may have more bits than its type.
  if (type && type->bits >= 32) value = {unknown(*type)};
  return value;
}

SymbolicExecutor::Value SymbolicExecutor::recast(const Value& pointer, QualType type) {
  if (!pointer.parameter || type->getPointeeType()->isIncompleteType()) return pointer;
  const QualType own = kernel_->getParamDecl(*pointer.parameter)->getType()->getPointeeType();
  const std::uint64_t alignment = alignment_of(type->getPointeeType(), context_);
  if (own->isIncompleteType() || alignment > alignment_of(own, context_)) return {};
  if (alignment == 1 || pointer.number.constant_value() == 0) return pointer;
  const SymbolicValue rest(Op::bit_and, SymbolicValue::wide,
                           {pointer.number, SymbolicValue::constant(static_cast<std::int64_t>(alignment - 1))});
  if (!rest) return {};
  facts_.parameters[*pointer.parameter].misalignments.push_back(rest.formula());
  return pointer;
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_exactly(const Expr* expression) {
  if (!proceed()) return {};
  expression = expression->IgnoreParens();
  if (expression->isGLValue()) {
    locate(expression);
    return {};
  }
  if (const auto* conversion = dyn_cast<CastExpr>(expression)) return evaluate_cast(*conversion);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) return evaluate_unary(*unary);
  if (const auto* binary = dyn_cast<BinaryOperator>(expression)) return evaluate_binary(*binary);
  if (const auto* call = dyn_cast<CallExpr>(expression)) return evaluate_call(*call);
  if (const auto* choice = dyn_cast<ConditionalOperator>(expression)) {
    // With a vector for its condition, both sides run.
    if (finds_possible_ && choice->getCond()->getType()->isVectorType() && !effects_.of(choice).assigned.empty())
      give_up();
    return branch(test(choice->getCond()), choice->getTrueExpr(), choice->getFalseExpr());
  }
  if (isa<IntegerLiteral, CharacterLiteral, CXXBoolLiteralExpr, DeclRefExpr, UnaryExprOrTypeTraitExpr, OffsetOfExpr,
          ConstantExpr>(expression)) {
    return {constant(expression)};
  }
  if (isa<InitListExpr, AsTypeExpr, ExtVectorElementExpr, MemberExpr, CompoundLiteralExpr>(expression)) {
    for (const Stmt* child : expression->children()) execute(child);
  } else {
    skip(expression);
  }
  return {};
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_cast(const CastExpr& cast) {
  const Expr* operand = cast.getSubExpr();
  if (cast.getCastKind() == CK_ArrayToPointerDecay) return locate(operand).address;
  if (cast.getCastKind() == CK_LValueToRValue) {
    const Place place = locate(operand);
    record(*operand, place, true, false);
    const VarDecl* variable = named_variable(operand);
    if (const auto type = integer_type(cast.getType()); type && finds_possible_ && place.address.parameter)
      return {unknown(*type)};
    return variable && variable->hasGlobalStorage() ? Value{constant(&cast)} : load(place);
  }
  Value value = evaluate(operand);
  if (finds_possible_ && cast.getCastKind() == CK_BitCast && cast.getType()->isPointerType())
    return recast(value, cast.getType());
  if (operand->getType()->isPointerType()) return cast.getType()->isPointerType() ? value : Value{};
  return {convert(value.number, cast.getType())};
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_unary(const UnaryOperator& unary) {
  const Expr* operand = unary.getSubExpr();
  if (unary.getOpcode() == UO_AddrOf) {
    const Place place = locate(operand);
    // A lane is located at its vector, which is not its address.
    return place.lanes ? Value{} : place.address;
  }
  if (unary.isIncrementDecrementOp()) {
    const Place place = locate(operand);
    record(*operand, place, true, true);
    const Value before = load(place);
    const Value one{operand->getType()->isPointerType() ? SymbolicValue::constant(1)
                                                        : convert(SymbolicValue::constant(1), unary.getType())};
    const BinaryOperatorKind kind = unary.isIncrementOp() ? BO_Add : BO_Sub;
    const Value after = unary.getType()->isBooleanType() ? Value{} : arithmetic(kind, before, one, unary.getType());
    store(place, after);
    return unary.isPrefix() ? after : before;
  }
  Value value = evaluate(operand);
  const auto type = integer_type(unary.getType());
  if (!type || !operand->getType()->isIntegerType()) return {};
  switch (unary.getOpcode()) {
    case UO_Plus:
      return value;
    case UO_Minus:
      return {SymbolicValue(Op::negate, *type, {value.number})};
    case UO_Not:
      return {SymbolicValue(Op::complement, *type, {value.number})};
    case UO_LNot:
      return {value.number.negated().as(*type)};
    default:
      return {};
  }
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_binary(const BinaryOperator& binary) {
  if (binary.isAssignmentOp()) return evaluate_assignment(binary);
  if (binary.isLogicalOp()) {
    const bool is_and = binary.getOpcode() == BO_LAnd;
    const SymbolicValue left = test(binary.getLHS());
    if (left.constant_value() && (*left.constant_value() != 0) != is_and) {
      return {convert(SymbolicValue::constant(is_and ? 0 : 1), binary.getType())};
    }
    const SymbolicValue reaches_right = left.constant_value() ? SymbolicValue::constant(1)
                                        : is_and              ? left
                                                              : left.negated();
    if (!reaches_right || effects_.of(binary.getRHS()).jumps() || !effects_.of(binary.getRHS()).assigned.empty()) {
      branch(reaches_right, binary.getRHS(), nullptr);
      return {};
    }
    const std::size_t outer = path_.guards.size();
    assume(reaches_right);
    const SymbolicValue right = test(binary.getRHS());
    path_.guards.resize(outer);
    return {convert(SymbolicValue(is_and ? Op::logical_and : Op::logical_or, SymbolicValue::truth, {left, right}),
                    binary.getType())};
  }
  Value left = evaluate(binary.getLHS());
  Value right = evaluate(binary.getRHS());
  record_divisor(binary, right.number);
  if (binary.isCommaOp()) return right;
  if (binary.getRHS()->getType()->isPointerType()) std::swap(left, right);
  return arithmetic(binary.getOpcode(), left, right, binary.getType());
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_assignment(const BinaryOperator& assignment) {
  Value value = evaluate(assignment.getRHS());
  record_divisor(assignment, value.number);
  const Place place = locate(assignment.getLHS());
  const auto* compound = dyn_cast<CompoundAssignOperator>(&assignment);
  record(*assignment.getLHS(), place, compound != nullptr, true);
  if (compound) {
    const BinaryOperatorKind kind = BinaryOperator::getOpForCompoundAssignment(compound->getOpcode());
    if (assignment.getType()->isPointerType()) {
      value = arithmetic(kind, load(place), value, assignment.getType());
    } else {
      const QualType type = compound->getComputationResultType();
      const Value result = arithmetic(kind, {convert(load(place).number, type)}, {convert(value.number, type)}, type);
      value = {convert(result.number, assignment.getType())};
    }
  }
  store(place, value);
  return value;
}

SymbolicExecutor::Value SymbolicExecutor::arithmetic(BinaryOperatorKind kind, const Value& left, const Value& right,
                                                     QualType type) const {
  if (type->isPointerType()) return advance(left, right.number, (kind == BO_Sub ? -1 : 1) * stride_of(type, context_));
  const auto integer = integer_type(type);
  if (!integer || left.parameter || right.parameter) return {};
  if (kind == BO_Shl || kind == BO_Shr) {
    // OpenCL takes the count modulo the width.
    const SymbolicValue count(Op::bit_and, *integer,
                              {right.number.as(*integer), SymbolicValue::constant(integer->bits - 1, *integer)});
    return {SymbolicValue(kind == BO_Shl ? Op::shift_left : Op::shift_right, *integer, {left.number, count})};
  }
  if (kind == BO_GT || kind == BO_GE) return arithmetic(BinaryOperator::reverseComparisonOp(kind), right, left, type);
  static const std::map<BinaryOperatorKind, Op> operations = {
      {BO_Add, Op::add},       {BO_Sub, Op::subtract},  {BO_Mul, Op::multiply}, {BO_Div, Op::divide},
      {BO_Rem, Op::remainder}, {BO_And, Op::bit_and},   {BO_Or, Op::bit_or},    {BO_Xor, Op::bit_xor},
      {BO_LT, Op::less},       {BO_LE, Op::less_equal}, {BO_EQ, Op::equal},     {BO_NE, Op::not_equal}};
  const auto found = operations.find(kind);
  return found == operations.end() ? Value{}
                                   : Value{SymbolicValue(found->second, *integer, {left.number, right.number})};
}

SymbolicExecutor::Value SymbolicExecutor::evaluate_call(const CallExpr& call) {
  if (!call.getDirectCallee() || as_call_of(Builtin::Kind::intrinsic, &call)) {
    skip(&call);
    return {};
  }
  std::vector<Value> arguments;
  for (const Expr* argument : call.arguments()) arguments.push_back(evaluate(argument));
  const FunctionDecl* helper = called_helper(call);
  if (!helper) record_builtin(call, arguments);
  Value result = helper ? execute_helper(*helper, arguments) : Value{evaluate_builtin(call, arguments)};
  if (effects_.of(&call).halts) give_up();
  return result;
}

SymbolicValue SymbolicExecutor::evaluate_builtin(const CallExpr& call, const std::vector<Value>& arguments) const {
  const Builtin* builtin = called_builtin(call);
  const auto type = integer_type(call.getType());
  if (!builtin || !builtin->op || !type) return {};
  if (builtin->kind == Builtin::Kind::query) {
    const auto dimension = arguments[0].number.constant_value();
    return dimension && *dimension >= 0 && *dimension < 3 ? SymbolicValue(*builtin->op, *type, {}, *dimension)
                                                          : SymbolicValue();
  }
  const SymbolicValue first(*builtin->op, *type, {arguments[0].number, arguments[1].number});
  return builtin->next_op ? SymbolicValue(*builtin->next_op, *type, {first, arguments[2].number}) : first;
}

SymbolicExecutor::Place SymbolicExecutor::locate(const Expr* expression) {
  expression = expression->IgnoreParens();
  if (!expression->isGLValue() && !expression->getType()->isVoidType()) {
    evaluate(expression);
    return {};
  }
  if (const VarDecl* variable = named_variable(expression)) return {is_followed(variable) ? variable : nullptr};
  const std::uint64_t size = data_size_of(expression->getType(), context_);
  const AccessStep step = last_step_of(expression, context_);
  if (step.selects_lanes()) return locate_lanes(expression, step);
  if (step.kind == AccessStep::Kind::dereference) return {nullptr, evaluate(step.base), size};
  if (step.kind == AccessStep::Kind::element) {
    const Expr* array = step.base->IgnoreParenImpCasts();
    const Place base = array->getType()->isArrayType() ? locate(array) : Place{nullptr, evaluate(step.base)};
    const SymbolicValue index = evaluate(step.index).number;
    return {nullptr, advance(base.address, index, stride_of(step.base->getType(), context_)), size, base.member};
  }
  if (step.kind == AccessStep::Kind::member) {
    const Place base = step.base_is_pointer ? Place{nullptr, evaluate(step.base)} : locate(step.base);
    return {nullptr, advance(base.address, SymbolicValue::constant(step.offset), 1), size,
            base.member.value_or(0) + step.offset};
  }
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(expression)) {
    evaluate(literal->getInitializer());
  } else {
    skip(expression);
  }
  return {};
}

SymbolicExecutor::Place SymbolicExecutor::locate_lanes(const Expr* selection, const AccessStep& step) {
  const Place base = step.base_is_pointer ? Place{nullptr, evaluate(step.base)} : locate(step.base);
  if (step.index) evaluate(step.index);
  const auto* type = selection->getType()->getAs<VectorType>();
  const std::uint64_t lane_size = size_of(type ? type->getElementType() : selection->getType(), context_);
  std::uint64_t size = lane_size;
  std::uint16_t lanes = 0;
  for (const std::uint32_t lane : lanes_in(selection, context_)) {
    size = std::max(size, (lane + 1) * lane_size);
    if (lane < 16) lanes |= 1U << lane;
  }
  return {nullptr, base.address, size, base.member, lanes};
}

SymbolicExecutor::Value SymbolicExecutor::load(const Place& place) const {
  const auto found = path_.variables.find(place.variable);
  return found == path_.variables.end() ? Value{} : found->second;
}

void SymbolicExecutor::store(const Place& place, const Value& value) {
  if (place.variable && (value.number || value.parameter)) {
    path_.variables[place.variable] = value;
  } else {
    path_.variables.erase(place.variable);
  }
}

void SymbolicExecutor::record_divisor(const BinaryOperator& operation, const SymbolicValue& right) {
  auto& divisors = facts_.divisors;
  if (!finds_possible_ || !path_.live || !divisors || !doubtful_divisor(operation, context_)) return;
  if (!right || divisors->size() == most_divisors) return divisors.reset();
  Divisor divisor{right.formula()};
  for (const SymbolicValue& guard : path_.guards) divisor.guards.push_back(guard.formula());
  if (!llvm::is_contained(*divisors, divisor)) divisors->push_back(std::move(divisor));
}

void SymbolicExecutor::record_builtin(const CallExpr& call, const std::vector<Value>& arguments) {
  using Extent = PointerUse::Extent;
  for (unsigned index = 0; index < arguments.size(); ++index) {
    const Value& pointer = arguments[index];
    const auto use = pointer.parameter ? pointer_use(call, index) : std::nullopt;
    if (!use) continue;
    const QualType element = call.getArg(index)->getType()->getPointeeType();
    const std::uint64_t size = size_of(element, context_);
    const auto touch = [&](const Value& address, unsigned count) {
      const Place place{
          .address = address, .size = count * data_size_of(element, context_), .is_atomic = use->is_atomic};
      record(call, place, use->reads, use->writes && !use->write_is_conditional);
    };
    if (use->extent == Extent::element) {
      touch(pointer, 1);
    } else if (use->extent == Extent::vector && index > 0) {
      touch(advance(pointer, arguments[index - 1].number, use->stride * size), use->lanes);
    } else if (use->extent == Extent::copy && arguments[2].number) {
      path_.guards.push_back(arguments[2].number);
      touch(pointer, 1);
      touch(advance(advance(pointer, arguments[2].number, size), SymbolicValue::constant(-1), size), 1);
      path_.guards.pop_back();
    }
  }
}

std::vector<IndexVariable> SymbolicExecutor::variables_of(const Expr& site) {
  std::vector<IndexVariable> variables;
  for (const VarDecl* variable : index_variables(site, effects_.of(call_.function->getBody()))) {
    // After `p[i++]`, i is no longer the index.
    const Value value = effects_.of(&site).assigned.contains(variable) ? Value{} : load({variable});
    if (value.number) variables.push_back({variable->getNameAsString(), value.number.formula()});
  }
  return variables;
}

void SymbolicExecutor::record(const Expr& site, const Place& place, bool reads, bool writes) {
  const Value& address = place.address;
  if (!path_.live) return;
  const bool is_placed = address.parameter && place.size != 0;
  facts_.lists_all_accesses = facts_.lists_all_accesses && ((is_placed && address.number) || !may_use_memory(&site));
  if (!is_placed) return;
  std::vector<Access>& accesses = facts_.parameters[*address.parameter].accesses;
  const auto is_alike = [&](const Access& other) {
    return other.reads == reads && other.writes == writes && other.is_atomic == place.is_atomic;
  };
  facts_.lists_all_accesses &= accesses.size() < most_accesses;
  // The first of each sort is kept beyond the limit, so that many reads do not hide the only write.
  if (accesses.size() >= most_accesses && std::ranges::any_of(accesses, is_alike)) return;
  const auto [first, end] = recorded_.equal_range(&site);
  const auto repeats = [&](const auto& earlier) {
    return earlier.second.parameter == address.parameter &&
           (!address.number || earlier.second.number == address.number);
  };
  if (in_last_iteration_ && std::any_of(first, end, repeats)) return;
  recorded_.emplace(&site, address);

  Access access{.position = finds_possible_ ? Position{} : frontend_.position(site.getSourceRange()),
                .reads = reads,
                .writes = writes,
                .size = place.size,
                .is_atomic = place.is_atomic,
                .member = place.member,
                .lanes = place.lanes};
  if (address.number) access.offset = address.number.formula();
  if (address.number && !finds_possible_) access.variables = variables_of(site);
  for (const SymbolicValue& guard : path_.guards) access.guards.push_back(guard.formula());
  accesses.push_back(std::move(access));
}

}  // namespace clsan::compiler
