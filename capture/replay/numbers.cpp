#include "capture/replay/numbers.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

namespace clsan::capture {
namespace {

/// An IEEE 754 format.
struct Encoding {
  explicit Encoding(Scalar scalar)
      : width(8 * static_cast<int>(size_of(scalar))),
        fraction(width == 16   ? 10
                 : width == 32 ? 23
                               : 52) {}

  [[nodiscard]] std::uint64_t sign() const { return std::uint64_t{1} << (width - 1); }
  [[nodiscard]] std::uint64_t smallest_normal() const { return std::uint64_t{1} << fraction; }
  [[nodiscard]] std::uint64_t infinity() const { return sign() - smallest_normal(); }
  [[nodiscard]] int bias() const { return (1 << (width - fraction - 2)) - 1; }

  int width;
  int fraction;
};

float from_half(std::uint64_t bits) {
  const Encoding half{Scalar::float16};
  const std::uint64_t magnitude = bits & ~half.sign();
  // With the fraction in a float's place, only the exponent's bias is left to correct.
  const float finite = std::bit_cast<float>(static_cast<std::uint32_t>(magnitude << 13U)) * 0x1p112F;
  const float value = magnitude < half.infinity() ? finite : magnitude == half.infinity() ? INFINITY : NAN;
  return bits & half.sign() ? -value : value;
}

}  // namespace

Number Number::at(const std::string& bytes, std::size_t position, Scalar scalar) {
  Number number{scalar, 0};
  std::memcpy(&number.bits, &bytes[position], size_of(scalar));
  return number;
}

void Number::store(std::string& bytes, std::size_t position) const {
  std::memcpy(&bytes[position], &bits, size_of(scalar));
}

long double Number::value() const {
  if (scalar == Scalar::float16) return from_half(bits);
  if (scalar == Scalar::float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (scalar == Scalar::float64) return std::bit_cast<double>(bits);
  if (scalar < Scalar::int8 || scalar > Scalar::int64) return bits;
  const auto unused = 64 - 8 * size_of(scalar);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

std::string Number::text() const {
  if (scalar == Scalar::unknown) return fmt::format("{:#04x}", bits);
  if (scalar == Scalar::float64) return fmt::to_string(static_cast<double>(value()));
  return is_floating(scalar) ? fmt::to_string(static_cast<float>(value())) : fmt::format("{:.0f}", value());
}

std::uint64_t Number::ulps_to(const Number& other) const {
  const std::uint64_t sign = Encoding{scalar}.sign();
  const std::uint64_t own = bits & ~sign;
  const std::uint64_t others = other.bits & ~sign;
  return (bits ^ other.bits) & sign ? own + others : std::max(own, others) - std::min(own, others);
}

Number Number::moved(std::int64_t ulps) const {
  const Encoding encoding{scalar};
  const auto is_normal = [&](std::uint64_t magnitude) {
    return magnitude >= encoding.smallest_normal() && magnitude < encoding.infinity();
  };
  const std::uint64_t magnitude = bits & ~encoding.sign();
  return is_normal(magnitude) && is_normal(magnitude + ulps) ? Number{scalar, bits + ulps} : *this;
}

long double epsilon_of(Scalar floating) { return std::ldexp(1.0L, -Encoding{floating}.fraction); }

long double smallest_normal(Scalar floating) { return std::ldexp(1.0L, 1 - Encoding{floating}.bias()); }

}  // namespace clsan::capture
