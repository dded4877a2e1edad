#include "checks/host_data/integers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <vector>

namespace clsan::host_data {
namespace {

/// Whether they are multiples of a round float, as `i * 1e-42f` gives, or are mostly round themselves, as in a table.
bool are_chosen_denormals(std::span<const std::int32_t> values) {
  const std::int32_t step =
      std::reduce(values.begin(), values.end(), 0, [](auto one, auto other) { return std::gcd(one, other); });
  return is_round_denormal(step) || 2 * std::ranges::count_if(values, is_round_denormal) >= std::ssize(values);
}

}  // namespace

// The usual NaN, with its sign bit set, is -2^22 as an integer.
bool is_small_integer(std::int32_t bits) { return bits != 0 && bits > -(1 << 21) && bits < (1 << 21); }

bool is_small_integer(std::int64_t bits) { return bits != 0 && bits >= INT32_MIN && bits <= UINT32_MAX; }

bool is_round_denormal(std::int32_t bits) {
  // Below this, most integers are such a float.
  constexpr std::int32_t kLeast = 1000;
  if (bits < kLeast) return false;
  const auto value = std::bit_cast<float>(bits);
  const double unit = std::pow(10, std::floor(std::log10(double{value})));
  return static_cast<float>(std::round(value / unit) * unit) == value;
}

bool are_all_small(std::span<const std::uint64_t> words) {
  const auto is_small = [](std::int32_t half) { return half == 0 || is_small_integer(half); };
  return std::ranges::all_of(words, [&](std::uint64_t word) {
    return is_small(static_cast<std::int32_t>(word)) && is_small(static_cast<std::int32_t>(word >> 32));
  });
}

bool look_like_integers(std::span<const std::uint64_t> words) {
  if (!are_all_small(words)) return false;
  constexpr size_t kEnough = 4;
  std::vector<std::int32_t> nonzero;
  for (const std::uint64_t word : words) {
    for (const auto half : {static_cast<std::int32_t>(word), static_cast<std::int32_t>(word >> 32)}) {
      if (half != 0) nonzero.push_back(half);
    }
  }
  const size_t positive = std::ranges::count_if(nonzero, [](std::int32_t half) { return half > 0; });
  if (positive == nonzero.size() && are_chosen_denormals(nonzero)) return false;
  // Fewer may be the ids in records whose floats are still 0. Negative ones alone may be a fill of NaN.
  return positive >= kEnough && 4 * nonzero.size() >= 3 * words.size();
}

bool look_like_longs(std::span<const std::uint64_t> words) {
  constexpr size_t kEnough = 4;
  const auto fits = [](std::uint64_t word) {
    return static_cast<std::int64_t>(word) == static_cast<std::int32_t>(word);
  };
  if (!std::ranges::all_of(words, fits)) return false;
  std::set<std::uint64_t> distinct;
  return std::ranges::any_of(words, [&](std::uint64_t word) {
    distinct.insert(word);
    return distinct.size() >= kEnough;
  });
}

}  // namespace clsan::host_data
