#include "checks/twins/shadow_memory/byte_set.h"

#include <gtest/gtest.h>

#include <random>

namespace clsan::twins {
namespace {

constexpr std::int64_t kSize = 203;

TEST(ByteSet, HoldsWhatABitmapDoesOrElseLess) {
  std::mt19937 random{1};  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (int round = 0; round < 200; ++round) {
    ByteSet set;
    std::vector<std::byte> bitmap(kSize / 8 + 1);
    bool was_full = false;
    for (int change = 0; change < round; ++change) {
      const auto begin = static_cast<std::int64_t>(random() % kSize);
      const auto length = static_cast<std::int64_t>(1 + random() % (round % 2 == 0 ? 40 : 3));
      const shadow::Span span{begin, std::min(kSize, begin + length)};
      const bool adds = random() % 2 == 0;
      adds ? set.add(span) : set.remove(span);
      for (auto at = span.begin; at < span.end; ++at) {
        const std::byte bit = std::byte{1} << at % 8;
        bitmap[at / 8] = adds ? bitmap[at / 8] | bit : bitmap[at / 8] & ~bit;
      }
      was_full |= set.spans().size() == ByteSet::kMostSpans;
    }
    const std::optional<ByteSet> read = ByteSet::of_bitmap(bitmap, kSize);
    ASSERT_TRUE(read || was_full);
    for (std::int64_t at = 0; at < kSize; ++at) {
      const bool is_marked = (bitmap[at / 8] >> at % 8 & std::byte{1}) != std::byte{0};
      ASSERT_TRUE(!read || read->covers(shadow::Span{at, at + 1}) == is_marked);
      ASSERT_TRUE(set.covers(shadow::Span{at, at + 1}) == is_marked || (is_marked && was_full));
    }
    ASSERT_TRUE(was_full || set.spans() == read.value_or(ByteSet{}).spans());
  }
}

}  // namespace
}  // namespace clsan::twins
