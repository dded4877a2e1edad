#include <clang/AST/ExprCXX.h>

#include <algorithm>
#include <numeric>

#include "compiler/tool/analysis/builtins.h"
#include "compiler/tool/facts/parameters.h"
#include "compiler/tool/facts/provable.h"
#include "compiler/tool/analysis/syntax.h"
#include "compiler/tool/facts/executor.h"

namespace clsan::compiler {
namespace {

using namespace clang;
using Op = Formula::Op;

constexpr std::size_t most_accesses = 32;

/// The fourth lane of a 3-vector is padding, which need not be there.
std::uint64_t accessed_size(QualType type, const ASTContext& context) {
  const auto* vector = type->getAs<VectorType>();
  return vector ? vector->getNumElements() * size_of(vector->getElementType(), context) : size_of(type, context);
}

/// The vector, or the pointer to one, of which the expression selects lanes; null if it does not.
const Expr* vector_of(const Expr* selection) {
  selection = selection->IgnoreParens();
  if (const auto* lanes = dyn_cast<ExtVectorElementExpr>(selection)) return lanes->getBase();
  const auto* element = dyn_cast<ArraySubscriptExpr>(selection);
  return element && element->getBase()->getType()->isVectorType() ? element->getBase() : nullptr;
}

/// Which lanes of the whole vector an expression stands for, in order. Empty if an index is not a constant.
llvm::SmallVector<std::uint32_t> lanes_in(const Expr* expression, const ASTContext& context) {
  llvm::SmallVector<std::uint32_t> lanes;
  const Expr* base = vector_of(expression);
  if (!base) {
    const QualType type = expression->getType();
    const auto* vector = (type->isPointerType() ? type->getPointeeType() : type)->getAs<VectorType>();
    lanes.resize(vector ? vector->getNumElements() : 0);
    std::iota(lanes.begin(), lanes.end(), 0);
    return lanes;
  }
  llvm::SmallVector<std::uint32_t> chosen;
  if (const auto* swizzle = dyn_cast<ExtVectorElementExpr>(expression->IgnoreParens())) {
    swizzle->getEncodedElementAccess(chosen);
  } else if (const auto index =
                 cast<ArraySubscriptExpr>(expression->IgnoreParens())->getIdx()->getIntegerConstantExpr(context)) {
    chosen.push_back(index->getLimitedValue(UINT32_MAX));
  }
  const auto available = lanes_in(base, context);
  for (const std::uint32_t index : chosen) {
    if (index < available.size()) lanes.push_back(available[index]);
  }
  return lanes;
}

std::int64_t stride_of(QualType pointer, const ASTContext& context) {
  return pointer->isVoidPointerType() ? 1 : size_of(pointer->getPointeeType(), context);
}

}  // namespace

std::optional<IntegerType> Walker::integer_type(QualType type) const {
  if (!type->isIntegerType() || type->isBitIntType() || size_of(type, context_) > 8) return std::nullopt;
  return IntegerType{static_cast<std::uint8_t>(context_.getTypeSize(type)), type->isSignedIntegerOrEnumerationType()};
}

Term Walker::convert(const Term& term, QualType type) const {
  const auto integer = integer_type(type);
  if (!integer) return {};
  return (type->isBooleanType() ? term.negated().negated() : term).as(*integer);
}

Walker::Value Walker::advance(const Value& pointer, const Term& count, std::int64_t stride) const {
  if (!pointer.parameter) return {};
  if (count.constant_value() == 0) return pointer;
  Term bytes = count.as(Term::wide);
  if (stride != 1) bytes = Term(Op::multiply, Term::wide, {bytes, Term::constant(stride)});
  if (pointer.term.constant_value() != 0) bytes = Term(Op::add, Term::wide, {pointer.term, bytes});
  // Addresses wrap at the width of a pointer.
  return {convert(bytes, context_.getPointerDiffType()).as(Term::wide), pointer.parameter};
}

bool Walker::is_followed(const VarDecl* variable) {
  if (!variable || !variable->hasLocalStorage() || variable->hasAttr<BlocksAttr>()) return false;
  const QualType type = variable->getType();
  return (type->isPointerType() || type->isIntegerType()) && type.getAddressSpace() != LangAS::opencl_local &&
         !effects_.of(call_.function->getBody()).aliased.contains(variable);
}

Term Walker::constant(const Expr* expression) const {
  const auto type = integer_type(expression->getType());
  Expr::EvalResult result;
  if (!type || !expression->EvaluateAsInt(result, context_)) return {};
  return Term::constant(static_cast<std::int64_t>(result.Val.getInt().extOrTrunc(64).getZExtValue()), *type);
}

Term Walker::test(const Expr* condition) {
  const Value value = evaluate(condition);
  if (!condition->getType()->isIntegerType()) return {};
  const Term folded = value.term ? constant(condition) : Term();
  return folded ? folded : value.term;
}

Walker::Value Walker::evaluate(const Expr* expression) {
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
    return branch(test(choice->getCond()), choice->getTrueExpr(), choice->getFalseExpr());
  }
  if (isa<IntegerLiteral, CharacterLiteral, CXXBoolLiteralExpr, DeclRefExpr, UnaryExprOrTypeTraitExpr, OffsetOfExpr,
          ConstantExpr>(expression)) {
    return {constant(expression)};
  }
  if (isa<InitListExpr, AsTypeExpr, ExtVectorElementExpr, MemberExpr, CompoundLiteralExpr>(expression)) {
    for (const Stmt* child : expression->children()) walk(child);
  } else {
    skip(expression);
  }
  return {};
}

Walker::Value Walker::evaluate_cast(const CastExpr& cast) {
  const Expr* operand = cast.getSubExpr();
  if (cast.getCastKind() == CK_ArrayToPointerDecay) return locate(operand).address;
  if (cast.getCastKind() == CK_LValueToRValue) {
    const Place place = locate(operand);
    record(*operand, place, true, false);
    const VarDecl* variable = named_variable(operand);
    return variable && variable->hasGlobalStorage() ? Value{constant(&cast)} : load(place);
  }
  Value value = evaluate(operand);
  if (operand->getType()->isPointerType()) return cast.getType()->isPointerType() ? value : Value{};
  return {convert(value.term, cast.getType())};
}

Walker::Value Walker::evaluate_unary(const UnaryOperator& unary) {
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
    const Value one{operand->getType()->isPointerType() ? Term::constant(1)
                                                        : convert(Term::constant(1), unary.getType())};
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
      return {Term(Op::negate, *type, {value.term})};
    case UO_Not:
      return {Term(Op::complement, *type, {value.term})};
    case UO_LNot:
      return {value.term.negated().as(*type)};
    default:
      return {};
  }
}

Walker::Value Walker::evaluate_binary(const BinaryOperator& binary) {
  if (binary.isAssignmentOp()) return evaluate_assignment(binary);
  if (binary.isLogicalOp()) {
    const bool is_and = binary.getOpcode() == BO_LAnd;
    const Term left = test(binary.getLHS());
    if (left.constant_value() && (*left.constant_value() != 0) != is_and) {
      return {convert(Term::constant(is_and ? 0 : 1), binary.getType())};
    }
    const Term reaches_right = left.constant_value() ? Term::constant(1) : is_and ? left : left.negated();
    if (!reaches_right || effects_.of(binary.getRHS()).jumps() || !effects_.of(binary.getRHS()).assigned.empty()) {
      branch(reaches_right, binary.getRHS(), nullptr);
      return {};
    }
    const std::size_t outer = path_.guards.size();
    assume(reaches_right);
    const Term right = test(binary.getRHS());
    path_.guards.resize(outer);
    return {convert(Term(is_and ? Op::logical_and : Op::logical_or, Term::truth, {left, right}), binary.getType())};
  }
  Value left = evaluate(binary.getLHS());
  Value right = evaluate(binary.getRHS());
  if (binary.isCommaOp()) return right;
  if (binary.getRHS()->getType()->isPointerType()) std::swap(left, right);
  return arithmetic(binary.getOpcode(), left, right, binary.getType());
}

Walker::Value Walker::evaluate_assignment(const BinaryOperator& assignment) {
  Value value = evaluate(assignment.getRHS());
  const Place place = locate(assignment.getLHS());
  const auto* compound = dyn_cast<CompoundAssignOperator>(&assignment);
  record(*assignment.getLHS(), place, compound != nullptr, true);
  if (compound) {
    const BinaryOperatorKind kind = BinaryOperator::getOpForCompoundAssignment(compound->getOpcode());
    if (assignment.getType()->isPointerType()) {
      value = arithmetic(kind, load(place), value, assignment.getType());
    } else {
      const QualType type = compound->getComputationResultType();
      const Value result = arithmetic(kind, {convert(load(place).term, type)}, {convert(value.term, type)}, type);
      value = {convert(result.term, assignment.getType())};
    }
  }
  store(place, value);
  return value;
}

Walker::Value Walker::arithmetic(BinaryOperatorKind kind, const Value& left, const Value& right, QualType type) const {
  if (type->isPointerType()) return advance(left, right.term, (kind == BO_Sub ? -1 : 1) * stride_of(type, context_));
  const auto integer = integer_type(type);
  if (!integer || left.parameter || right.parameter) return {};
  if (kind == BO_Shl || kind == BO_Shr) {
    // OpenCL takes the count modulo the width.
    const Term count(Op::bit_and, *integer, {right.term.as(*integer), Term::constant(integer->bits - 1, *integer)});
    return {Term(kind == BO_Shl ? Op::shift_left : Op::shift_right, *integer, {left.term, count})};
  }
  if (kind == BO_GT || kind == BO_GE) return arithmetic(BinaryOperator::reverseComparisonOp(kind), right, left, type);
  static const std::map<BinaryOperatorKind, Op> operations = {
      {BO_Add, Op::add},       {BO_Sub, Op::subtract},  {BO_Mul, Op::multiply}, {BO_Div, Op::divide},
      {BO_Rem, Op::remainder}, {BO_And, Op::bit_and},   {BO_Or, Op::bit_or},    {BO_Xor, Op::bit_xor},
      {BO_LT, Op::less},       {BO_LE, Op::less_equal}, {BO_EQ, Op::equal},     {BO_NE, Op::not_equal}};
  const auto found = operations.find(kind);
  return found == operations.end() ? Value{} : Value{Term(found->second, *integer, {left.term, right.term})};
}

Walker::Value Walker::evaluate_call(const CallExpr& call) {
  if (!call.getDirectCallee() || as_call_of(Builtin::Kind::intrinsic, &call)) {
    skip(&call);
    return {};
  }
  std::vector<Value> arguments;
  for (const Expr* argument : call.arguments()) arguments.push_back(evaluate(argument));
  const FunctionDecl* helper = called_helper(call);
  if (!helper) record_builtin(call, arguments);
  Value result = helper ? walk_helper(*helper, arguments) : Value{evaluate_builtin(call, arguments)};
  if (effects_.of(&call).halts) give_up();
  return result;
}

Term Walker::evaluate_builtin(const CallExpr& call, const std::vector<Value>& arguments) const {
  const Builtin* builtin = called_builtin(call);
  const auto type = integer_type(call.getType());
  if (!builtin || !builtin->op || !type) return {};
  if (builtin->kind == Builtin::Kind::query) {
    const auto dimension = arguments[0].term.constant_value();
    return dimension && *dimension >= 0 && *dimension < 3 ? Term(*builtin->op, *type, {}, *dimension) : Term();
  }
  const Term first(*builtin->op, *type, {arguments[0].term, arguments[1].term});
  return builtin->next_op ? Term(*builtin->next_op, *type, {first, arguments[2].term}) : first;
}

Walker::Place Walker::locate(const Expr* expression) {
  expression = expression->IgnoreParens();
  if (!expression->isGLValue() && !expression->getType()->isVoidType()) {
    evaluate(expression);
    return {};
  }
  if (const VarDecl* variable = named_variable(expression)) return {is_followed(variable) ? variable : nullptr};
  const std::uint64_t size = accessed_size(expression->getType(), context_);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression); unary && unary->getOpcode() == UO_Deref) {
    return {nullptr, evaluate(unary->getSubExpr()), size};
  }
  if (vector_of(expression)) return locate_lanes(expression);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression)) {
    const Expr* array = element->getBase()->IgnoreParenImpCasts();
    const Place base = array->getType()->isArrayType() ? locate(array) : Place{nullptr, evaluate(element->getBase())};
    const Term index = evaluate(element->getIdx()).term;
    return {nullptr, advance(base.address, index, stride_of(element->getBase()->getType(), context_)), size,
            base.member};
  }
  if (const auto* member = dyn_cast<MemberExpr>(expression)) {
    const Place base = member->isArrow() ? Place{nullptr, evaluate(member->getBase())} : locate(member->getBase());
    const std::uint64_t offset = context_.getFieldOffset(member->getMemberDecl()) / 8;
    return {nullptr, advance(base.address, Term::constant(offset), 1), size, base.member.value_or(0) + offset};
  }
  if (const auto* literal = dyn_cast<CompoundLiteralExpr>(expression)) {
    evaluate(literal->getInitializer());
  } else {
    skip(expression);
  }
  return {};
}

Walker::Place Walker::locate_lanes(const Expr* selection) {
  const Expr* vector = vector_of(selection);
  const Place base = vector->getType()->isPointerType() ? Place{nullptr, evaluate(vector)} : locate(vector);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(selection)) evaluate(element->getIdx());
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

Walker::Value Walker::load(const Place& place) const {
  const auto found = path_.variables.find(place.variable);
  return found == path_.variables.end() ? Value{} : found->second;
}

void Walker::store(const Place& place, const Value& value) {
  if (place.variable && (value.term || value.parameter)) {
    path_.variables[place.variable] = value;
  } else {
    path_.variables.erase(place.variable);
  }
}

void Walker::record_builtin(const CallExpr& call, const std::vector<Value>& arguments) {
  using Extent = PointerUse::Extent;
  for (unsigned index = 0; index < arguments.size(); ++index) {
    const Value& pointer = arguments[index];
    const auto use = pointer.parameter ? pointer_use(call, index) : std::nullopt;
    if (!use) continue;
    const QualType element = call.getArg(index)->getType()->getPointeeType();
    const std::uint64_t size = size_of(element, context_);
    const auto touch = [&](const Value& address, unsigned count) {
      const Place place{
          .address = address, .size = count * accessed_size(element, context_), .is_atomic = use->is_atomic};
      record(call, place, use->reads, use->writes && !use->write_is_conditional);
    };
    if (use->extent == Extent::element) {
      touch(pointer, 1);
    } else if (use->extent == Extent::vector && index > 0) {
      touch(advance(pointer, arguments[index - 1].term, use->stride * size), use->lanes);
    } else if (use->extent == Extent::copy && arguments[2].term) {
      path_.guards.push_back(arguments[2].term);
      touch(pointer, 1);
      touch(advance(advance(pointer, arguments[2].term, size), Term::constant(-1), size), 1);
      path_.guards.pop_back();
    }
  }
}

void Walker::record(const Expr& site, const Place& place, bool reads, bool writes) {
  const Value& address = place.address;
  if (!path_.live) return;
  const bool is_placed = address.parameter && place.size != 0;
  facts_.lists_all_accesses = facts_.lists_all_accesses && ((is_placed && address.term) || !may_use_memory(&site));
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
    return earlier.second.parameter == address.parameter && (!address.term || earlier.second.term == address.term);
  };
  if (in_last_iteration_ && std::any_of(first, end, repeats)) return;
  recorded_.emplace(&site, address);

  Access access{.position = frontend_.position(site.getSourceRange()),
                .reads = reads,
                .writes = writes,
                .size = place.size,
                .is_atomic = place.is_atomic,
                .member = place.member,
                .lanes = place.lanes};
  if (address.term) access.offset = address.term.formula();
  for (const Term& guard : path_.guards) access.guards.push_back(guard.formula());
  accesses.push_back(std::move(access));
}

}  // namespace clsan::compiler
