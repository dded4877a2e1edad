#include "checks/host_data/float_or_double.h"

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <functional>
#include <map>
#include <random>

#include "shadow/sample.h"

namespace clsan::host_data {
namespace {

constexpr unsigned kSeeds = 60;

/// The random numbers of one array.
struct Dice {
  double between(double low, double high) { return std::uniform_real_distribution{low, high}(engine); }
  double normal() { return std::normal_distribution{}(engine); }
  double below(int limit) { return static_cast<double>(engine() % limit); }
  double sign() { return below(2) * 2 - 1; }

  std::mt19937_64 engine;
  double scale = std::pow(10, between(-8, 8));
};

using Series = std::function<double(Dice&, int)>;
using Catalogue = std::map<std::string, Series>;

const Catalogue kVaried{
    {"uniform", [](Dice& dice, int) { return dice.between(0, 1); }},
    {"normal", [](Dice& dice, int) { return dice.normal() * 100; }},
    {"wave", [](Dice&, int i) { return std::sin(0.37 * i); }},
    {"measured", [](Dice&, int i) { return static_cast<float>(18.3 + 0.0137 * i); }},
    {"indices", [](Dice&, int i) { return i; }},
    {"halves", [](Dice&, int i) { return i * 0.5; }},
    {"tenths", [](Dice&, int i) { return i * 0.1; }},
    {"percentages", [](Dice& dice, int) { return dice.below(100); }},
};

const Catalogue kAwkward{
    {"zeros", [](Dice&, int) { return 0; }},
    {"constant", [](Dice& dice, int) { return dice.scale; }},
    {"scaled", [](Dice& dice, int) { return dice.normal() * dice.scale; }},
    {"narrow", [](Dice& dice, int) { return dice.scale * dice.between(1, 1.0001); }},
    {"wide", [](Dice& dice, int) { return dice.sign() * std::pow(10, dice.between(-37, 38)); }},
    {"log-normal", [](Dice& dice, int) { return std::exp(8 * dice.normal()); }},
    {"heavy tails", [](Dice& dice, int) { return dice.normal() / dice.normal(); }},
    {"decay", [](Dice&, int i) { return std::exp(-0.3 * i); }},
    {"sparse", [](Dice& dice, int) { return dice.below(10) == 0 ? dice.normal() : 0; }},
    {"sentinels", [](Dice& dice, int) { return dice.below(3) == 0 ? dice.sign() * FLT_MAX : dice.normal(); }},
    {"missing", [](Dice& dice, int) { return dice.below(3) == 0 ? NAN : dice.normal(); }},
    {"digits", [](Dice& dice, int) { return dice.below(10); }},
    {"pixels", [](Dice& dice, int) { return dice.below(256) / 255; }},
    {"fixed point", [](Dice& dice, int) { return dice.below(4096) / 256; }},
    {"powers of two", [](Dice& dice, int) { return std::exp2(dice.below(40) - 20); }},
    {"twos", [](Dice& dice, int) { return 2 * dice.sign(); }},
    {"ramp", [](Dice& dice, int i) { return dice.scale * i; }},
    {"times", [](Dice& dice, int i) { return 1.7e9 + i + dice.below(1000) / 1000; }},
};

template <typename Number>
std::vector<std::uint64_t> sample_of(const Series& series, unsigned seed, int count) {
  Dice dice{std::mt19937_64{seed}};
  std::vector<Number> numbers(count);
  for (int i = 0; i < count; ++i) numbers[i] = static_cast<Number>(series(dice, i));
  shadow::Sample sample;
  sample.record(0, std::as_bytes(std::span{numbers}));
  return sample.between(0, SIZE_MAX).values;
}

/// Each series alone, as either part of complex numbers, and as padded triples.
Catalogue arrangements() {
  Catalogue all;
  for (const Catalogue& catalogue : {kVaried, kAwkward}) {
    for (const auto& [name, series] : catalogue) {
      all[name] = series;
      all[name + ", real"] = [=](Dice& dice, int i) { return i % 2 == 0 ? series(dice, i / 2) : 0; };
      all[name + ", imaginary"] = [=](Dice& dice, int i) { return i % 2 == 1 ? series(dice, i / 2) : 0; };
      all[name + ", padded"] = [=](Dice& dice, int i) { return i % 4 < 3 ? series(dice, i) : 0; };
      all[name + ", homogeneous"] = [=](Dice& dice, int i) { return i % 4 < 3 ? series(dice, i) : 1; };
    }
  }
  return all;
}

int count_for(unsigned seed) { return std::array{5, 24, 64, 250, 1500}[seed % 5]; }

TEST(Precision, FloatsNeverLookLikeDoubles) {
  for (const auto& [name, series] : arrangements()) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      EXPECT_FALSE(look_like_doubles(sample_of<float>(series, seed, count_for(seed)))) << name << ", seed " << seed;
    }
  }
}

TEST(Precision, DoublesNeverLookLikeFloats) {
  for (const auto& [name, series] : arrangements()) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      EXPECT_FALSE(look_like_floats(sample_of<double>(series, seed, count_for(seed)))) << name << ", seed " << seed;
    }
  }
}

TEST(Precision, VariedNumbersLookLikeWhatTheyAre) {
  for (const auto& [name, series] : kVaried) {
    for (unsigned seed = 0; seed < kSeeds; ++seed) {
      EXPECT_TRUE(look_like_doubles(sample_of<double>(series, seed, 1000))) << name << ", seed " << seed;
      EXPECT_TRUE(look_like_floats(sample_of<float>(series, seed, 1000))) << name << ", seed " << seed;
    }
  }
}

TEST(Precision, RampsAndTellingConstantsLookLikeDoubles) {
  const auto is_told = [](const Series& series, int count) {
    return look_like_doubles(sample_of<double>(series, 0, count));
  };
  EXPECT_TRUE(is_told([](Dice&, int i) { return i * (1.0 / 999); }, 1000));
  EXPECT_TRUE(is_told([](Dice&, int i) { return i * (2.0 / 255) - 1; }, 256));
  EXPECT_TRUE(is_told([](Dice&, int i) { return i / 3.0; }, 1000));
  EXPECT_TRUE(is_told([](Dice&, int) { return 1; }, 1000));
  EXPECT_TRUE(is_told([](Dice&, int) { return 0.1; }, 1000));
  EXPECT_FALSE(is_told([](Dice&, int) { return 2; }, 1000));
}

TEST(Precision, RandomBitsAndIntegersLookLikeNeither) {
  const Series bits = [](Dice& dice, int) { return dice.between(INT32_MIN, INT32_MAX); };
  const Series small = [](Dice& dice, int) { return dice.between(-1e6, 1e6); };
  for (unsigned seed = 0; seed < 10 * kSeeds; ++seed) {
    const int count = count_for(seed);
    for (const auto& words : {sample_of<std::int32_t>(bits, seed, count), sample_of<std::int32_t>(small, seed, count),
                              sample_of<std::int64_t>(small, seed, count)}) {
      EXPECT_FALSE(look_like_doubles(words) || look_like_floats(words)) << "seed " << seed;
    }
  }
}

}  // namespace
}  // namespace clsan::host_data
