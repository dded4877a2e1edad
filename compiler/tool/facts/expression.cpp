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

struct Term::Node {
  std::size_t size;
  Op op;
  IntegerType type;
  std::int64_t value;
  std::vector<Term> operands;

  bool operator==(const Node&) const = default;
};

Term::Term(Op op, IntegerType type, std::vector<Term> operands, std::int64_t value) {
  std::size_t size = 1;
  for (const Term& operand : operands) {
    if (!operand) return;
    size += operand.node_->size;
  }
  if (size <= most_nodes) node_ = std::make_shared<Node>(Node{size, op, type, value, std::move(operands)});
}

Term Term::constant(std::int64_t value, IntegerType type) { return {Op::constant, type, {}, wrap(value, type)}; }

bool Term::operator==(const Term& other) const {
  return node_ == other.node_ || (node_ && other.node_ && *node_ == *other.node_);
}

std::optional<std::int64_t> Term::constant_value() const {
  if (!node_ || node_->op != Op::constant) return std::nullopt;
  return node_->value;
}

Term Term::as(IntegerType type) const {
  if (!node_ || node_->type == type) return *this;
  return constant_value() ? constant(node_->value, type) : Term(Op::convert, type, {*this});
}

Term Term::select(const Term& condition, const Term& then, const Term& otherwise) {
  if (!then || then == otherwise) return then;
  return {Op::select, then.node_->type, {condition, then, otherwise}};
}

Formula Term::formula() const {
  Formula result{node_->op, node_->type.bits, node_->type.is_signed, node_->value};
  for (const Term& operand : node_->operands) result.operands.push_back(operand.formula());
  return result;
}

}  // namespace clsan::compiler
