#include "compiler/tool/facts/expression.h"

namespace clsan::compiler {
namespace {

constexpr std::size_t most_nodes = 160;

std::int64_t wrap(std::int64_t value, IntegerType type) {
  const int spare = 64 - type.bits;
  const std::uint64_t shifted = static_cast<std::uint64_t>(value) << spare;
  return type.is_signed ? static_cast<std::int64_t>(shifted) >> spare : static_cast<std::int64_t>(shifted >> spare);
}

}  // namespace

struct SymbolicValue::Node {
  std::size_t size;
  Op op;
  IntegerType type;
  std::int64_t value;
  std::vector<SymbolicValue> operands;

  bool operator==(const Node&) const = default;
};

SymbolicValue::SymbolicValue(Op op, IntegerType type, std::vector<SymbolicValue> operands, std::int64_t value) {
  std::size_t size = 1;
  for (const SymbolicValue& operand : operands) {
    if (!operand) return;
    size += operand.node_->size;
  }
  if (size <= most_nodes) node_ = std::make_shared<Node>(Node{size, op, type, value, std::move(operands)});
}

SymbolicValue SymbolicValue::constant(std::int64_t value, IntegerType type) {
  return {Op::constant, type, {}, wrap(value, type)};
}

bool SymbolicValue::operator==(const SymbolicValue& other) const {
  return node_ == other.node_ || (node_ && other.node_ && *node_ == *other.node_);
}

std::optional<std::int64_t> SymbolicValue::constant_value() const {
  if (!node_ || node_->op != Op::constant) return std::nullopt;
  return node_->value;
}

SymbolicValue SymbolicValue::as(IntegerType type) const {
  if (!node_ || node_->type == type) return *this;
  return constant_value() ? constant(node_->value, type) : SymbolicValue(Op::convert, type, {*this});
}

SymbolicValue SymbolicValue::select(const SymbolicValue& condition, const SymbolicValue& then,
                                    const SymbolicValue& otherwise) {
  if (!then || then == otherwise) return then;
  return {Op::select, then.node_->type, {condition, then, otherwise}};
}

Formula SymbolicValue::formula() const {
  Formula result{node_->op, node_->type.bits, node_->type.is_signed, node_->value};
  for (const SymbolicValue& operand : node_->operands) result.operands.push_back(operand.formula());
  return result;
}

}  // namespace clsan::compiler
