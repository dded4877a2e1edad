#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "compiler/protocol/facts.h"

namespace clsan::compiler {

struct IntegerType {
  std::uint8_t bits = 64;
  bool is_signed = true;

  bool operator==(const IntegerType&) const = default;
};

/// A Formula that is cheap to copy, or else unknown. So is whatever is made from an unknown value, or grows too large.
class SymbolicValue {
 public:
  using Op = Formula::Op;
  static constexpr IntegerType truth{32, true};
  static constexpr IntegerType wide{64, true};

  SymbolicValue() = default;
  SymbolicValue(Op op, IntegerType type, std::vector<SymbolicValue> operands, std::int64_t value = 0);
  static SymbolicValue constant(std::int64_t value, IntegerType type = wide);

  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const SymbolicValue& other) const;

  std::optional<std::int64_t> constant_value() const;
  SymbolicValue as(IntegerType type) const;
  SymbolicValue negated() const { return {Op::logical_not, truth, {*this}}; }
  static SymbolicValue select(const SymbolicValue& condition, const SymbolicValue& then,
                              const SymbolicValue& otherwise);

  /// Only of a known value.
  Formula formula() const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace clsan::compiler
