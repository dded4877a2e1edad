#include "checks/bounds/evaluate.h"

#include <algorithm>
#include <cstring>

namespace clsan::bounds {
namespace {

using compiler::Formula;
using Op = Formula::Op;
using Bits = std::uint64_t;
using Value = std::optional<std::int64_t>;

std::int64_t wrapped(Bits bits, const Formula& type) {
  const unsigned unused = 64 - type.bits;
  return type.is_signed ? static_cast<std::int64_t>(bits << unused) >> unused
                        : static_cast<std::int64_t>(bits << unused >> unused);
}

/// `overflowed` is about signed 64-bit arithmetic. Unsigned types wrap.
Value checked(bool overflowed, std::int64_t result, const Formula& type) {
  const std::int64_t narrowed = wrapped(result, type);
  if (type.is_signed && (overflowed || narrowed != result)) return std::nullopt;
  return narrowed;
}

Value argument(const Formula& formula, std::span<const shadow::Argument> arguments) {
  if (static_cast<size_t>(formula.value) >= arguments.size()) return std::nullopt;
  const shadow::Argument& given = arguments[formula.value];
  if (given.kind != shadow::Argument::Kind::value || given.bytes.size() * 8 != formula.bits) return std::nullopt;
  Bits bits = 0;
  std::memcpy(&bits, given.bytes.data(), given.bytes.size());
  return wrapped(bits, formula);
}

Value work_item_function(const Formula& formula, const shadow::Geometry& geometry, const Item& item) {
  const Op op = formula.op;
  const auto axis = static_cast<size_t>(formula.value);
  if (axis >= geometry.dimensions) return op == Op::global_size || op == Op::local_size || op == Op::num_groups;
  if (op == Op::global_id) return wrapped(geometry.offset[axis] + item[axis], formula);
  if (op == Op::global_size) return wrapped(geometry.global[axis], formula);
  if (op == Op::global_offset) return wrapped(geometry.offset[axis], formula);
  if (!geometry.has_local) return std::nullopt;
  const size_t local = geometry.local[axis];
  if (op == Op::local_id) return wrapped(item[axis] % local, formula);
  if (op == Op::group_id) return wrapped(item[axis] / local, formula);
  return wrapped(op == Op::local_size ? local : geometry.global[axis] / local, formula);
}

Value unary(const Formula& formula, std::int64_t operand) {
  switch (formula.op) {
    case Op::negate:
      return checked(operand == INT64_MIN, static_cast<std::int64_t>(-static_cast<Bits>(operand)), formula);
    case Op::complement:
      return wrapped(~static_cast<Bits>(operand), formula);
    case Op::logical_not:
      return operand == 0;
    case Op::convert:
      return formula.bits == 1 ? operand != 0 : wrapped(operand, formula);
    default:
      return std::nullopt;
  }
}

Value quotient(const Formula& formula, std::int64_t a, std::int64_t b) {
  const bool divides = formula.op == Op::divide;
  if (b == 0) return std::nullopt;
  if (!formula.is_signed) return wrapped(divides ? static_cast<Bits>(a) / b : static_cast<Bits>(a) % b, formula);
  if (b == -1 && (a == INT64_MIN || !checked(false, -a, formula))) return std::nullopt;
  return divides ? a / b : a % b;
}

Value shifted(const Formula& formula, std::int64_t a, std::int64_t b) {
  // OpenCL takes the count modulo the width.
  const auto count = static_cast<unsigned>(b & (formula.bits - 1));
  if (formula.op == Op::shift_right) {
    return formula.is_signed ? a >> count : wrapped(static_cast<Bits>(a) >> count, formula);
  }
  const std::int64_t result = a << count;
  return checked(result >> count != a, result, formula);
}

Value binary(const Formula& formula, std::int64_t a, std::int64_t b) {
  const bool less = formula.operands[0].is_signed ? a < b : static_cast<Bits>(a) < static_cast<Bits>(b);
  std::int64_t result = 0;
  bool overflowed = false;
  switch (formula.op) {
    case Op::add:
      overflowed = __builtin_add_overflow(a, b, &result);
      return checked(overflowed, result, formula);
    case Op::subtract:
      overflowed = __builtin_sub_overflow(a, b, &result);
      return checked(overflowed, result, formula);
    case Op::multiply:
      overflowed = __builtin_mul_overflow(a, b, &result);
      return checked(overflowed, result, formula);
    case Op::divide:
    case Op::remainder:
      return quotient(formula, a, b);
    case Op::shift_left:
    case Op::shift_right:
      return shifted(formula, a, b);
    case Op::bit_and:
      return wrapped(a & b, formula);
    case Op::bit_or:
      return wrapped(a | b, formula);
    case Op::bit_xor:
      return wrapped(a ^ b, formula);
    case Op::min:
      return less ? a : b;
    case Op::max:
      return less ? b : a;
    case Op::less:
      return less;
    case Op::less_equal:
      return less || a == b;
    case Op::equal:
      return a == b;
    case Op::not_equal:
      return a != b;
    case Op::logical_and:
    case Op::logical_or:
      return b != 0;
    default:
      return std::nullopt;
  }
}

}  // namespace

bool is_regular(const shadow::Geometry& geometry) {
  if (!geometry.has_global || geometry.dimensions == 0 || geometry.dimensions > geometry.global.size()) return false;
  for (size_t axis = 0; axis < geometry.dimensions; ++axis) {
    const size_t global = geometry.global[axis];
    if (global == 0 || geometry.offset[axis] > SIZE_MAX - global) return false;
    if (geometry.has_local && (geometry.local[axis] == 0 || global % geometry.local[axis] != 0)) return false;
  }
  return true;
}

std::optional<std::int64_t> evaluate(const Formula& formula, const Inputs& inputs, const Item& item) {
  if (formula.bits == 0 || formula.bits > 64) return std::nullopt;
  if (formula.op == Op::constant) return wrapped(formula.value, formula);
  if (formula.op == Op::argument) return argument(formula, inputs.arguments);
  if (formula.op <= Op::global_offset) return work_item_function(formula, inputs.geometry, item);

  const auto& operands = formula.operands;
  const Value first = operands.empty() ? std::nullopt : evaluate(operands[0], inputs, item);
  if (!first) return std::nullopt;
  if (operands.size() == 1) return unary(formula, *first);
  if (formula.op == Op::select && operands.size() == 3) return evaluate(operands[*first != 0 ? 1 : 2], inputs, item);
  if (formula.op == Op::logical_and && *first == 0) return 0;
  if (formula.op == Op::logical_or && *first != 0) return 1;
  const Value second = evaluate(operands[1], inputs, item);
  return second ? binary(formula, *first, *second) : std::nullopt;
}

}  // namespace clsan::bounds
