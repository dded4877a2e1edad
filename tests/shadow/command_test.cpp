#include "shadow/command.h"

#include <gtest/gtest.h>

namespace clsan::shadow {
namespace {

TEST(Rectangle, ReachesFromItsFirstByteToItsLast) {
  const Rectangle pitched{.origin = {4, 1, 2}, .region = {8, 3, 2}, .row_pitch = 16, .slice_pitch = 100};
  EXPECT_EQ(pitched.begin(), 220);
  EXPECT_EQ(pitched.end(), 360);
  const Rectangle packed{.origin = {0, 0, 1}, .region = {8, 3, 2}};
  EXPECT_EQ(packed.begin(), 24);
  EXPECT_EQ(packed.end(), 72);
}

TEST(Region, SpansBytesOfTheWhole) {
  const auto part = std::make_shared<Memory>(MemoryType::sub_buffer);
  part->origin = 128;
  part->size = 64;
  EXPECT_EQ((Region{Region::Shape::linear, {{8, 0, 0}, {16, 1, 1}}, part}.span()), (Span{136, 152}));
  EXPECT_EQ((Region{.memory = part}.span()), (Span{128, 192}));
}

TEST(CommandScratch, KeepsOneValueOfEachTypeUntilTheCommandEnds) {
  const auto held = std::make_shared<int>();
  {
    const Command command{};
    command.scratch.get<std::shared_ptr<int>>() = held;
    command.scratch.get<int>() = 3;
    EXPECT_EQ(command.scratch.get<std::shared_ptr<int>>(), held);
    EXPECT_EQ(command.scratch.get<int>(), 3);
  }
  EXPECT_EQ(held.use_count(), 1);
}

}  // namespace
}  // namespace clsan::shadow
