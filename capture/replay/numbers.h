#pragma once

#include <cstdint>
#include <string>

#include "capture/format/capture.h"

namespace clsan::capture {

/// One scalar in a block's data.
struct Number {
  static Number at(const std::string& bytes, std::size_t position, Scalar scalar);
  void store(std::string& bytes, std::size_t position) const;

  /// It holds every 64-bit integer exactly.
  [[nodiscard]] long double value() const;
  /// The fewest digits that tell it from its neighbours.
  [[nodiscard]] std::string text() const;

  // The rest is for floating-point numbers.

  /// How many representable numbers the other is away.
  [[nodiscard]] std::uint64_t ulps_to(const Number& other) const;
  /// The number that many steps farther from zero. Zeros, subnormals, infinities and NaNs neither move nor arise.
  [[nodiscard]] Number moved(std::int64_t ulps) const;

  Scalar scalar;
  std::uint64_t bits;
};

/// The distance from 1 to the next number.
long double epsilon_of(Scalar floating);
long double smallest_normal(Scalar floating);

}  // namespace clsan::capture
