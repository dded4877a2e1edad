#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "compiler/protocol/facts.h"

namespace clsan::compiler {

struct IntegerType {
  std::uint8_t bits = 64;
  bool is_signed = true;

  bool operator==(const IntegerType&) const = default;
};

/// A Formula that is cheap to copy, or else unknown. So is whatever is made from an unknown term, or grows too large.
class Term {
 public:
  using Op = Formula::Op;
  static constexpr IntegerType truth{32, true};
  static constexpr IntegerType wide{64, true};

  Term() = default;
  Term(Op op, IntegerType type, std::vector<Term> operands, std::int64_t value = 0);
  static Term constant(std::int64_t value, IntegerType type = wide);

  explicit operator bool() const { return node_ != nullptr; }
  bool operator==(const Term& other) const;

  std::optional<std::int64_t> constant_value() const;
  Term as(IntegerType type) const;
  Term negated() const { return {Op::logical_not, truth, {*this}}; }
  static Term select(const Term& condition, const Term& then, const Term& otherwise);

  /// Only of a known term.
  Formula formula() const;

 private:
  struct Node;
  std::shared_ptr<const Node> node_;
};

}  // namespace clsan::compiler
