#include "shadow/pooled_block.h"

#include <gtest/gtest.h>

#include <random>

namespace clsan::shadow {
namespace {

TEST(PooledBlock, AgreesWithAnOwnerForEachByte) {
  constexpr std::int64_t kSize = 48;
  std::mt19937 random{7};  // NOLINT(cert-msc32-c,cert-msc51-cpp): each run is to be the same.
  const auto any_span = [&] {
    const auto begin = static_cast<std::int64_t>(random() % kSize);
    return Span{begin, std::min(kSize, begin + static_cast<std::int64_t>(random() % 12))};
  };
  PooledBlock block;
  std::vector<int> owners(kSize);
  for (int step = 1; step < 3000; ++step) {
    const Span span = any_span();
    const bool hands_out = random() % 3 != 0;
    hands_out ? block.mark_live(span, {}) : block.mark_free(span, {});
    if (hands_out && span.size() > 0) {
      // The ranges that it overlaps end, with their parts outside it.
      const int before = owners[span.begin];
      const int after = owners[span.end - 1];
      for (auto at = span.begin - 1; at >= 0 && owners[at] == before; --at) owners[at] = 0;
      for (auto at = span.end; at < kSize && owners[at] == after; ++at) owners[at] = 0;
    }
    std::fill(owners.begin() + span.begin, owners.begin() + span.end, hands_out ? step : 0);

    const Span asked = any_span();
    const auto dead = std::find(owners.begin() + asked.begin, owners.begin() + asked.end, 0) - owners.begin();
    ASSERT_EQ(block.first_dead_byte(asked).value_or(asked.end), dead) << step;
    if (owners[asked.begin] == 0) continue;
    const Span range = block.find(asked.begin).value().range.span;
    ASSERT_TRUE(range.begin == 0 || owners[range.begin - 1] != owners[asked.begin]) << step;
    ASSERT_TRUE(range.end == kSize || owners[range.end] != owners[asked.begin]) << step;
    ASSERT_EQ(std::count(owners.begin() + range.begin, owners.begin() + range.end, owners[asked.begin]), range.size());
  }
}

}  // namespace
}  // namespace clsan::shadow
