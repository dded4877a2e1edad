#include "checks/twins/part.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace clsan::twins {
namespace {

using ::testing::ElementsAre;

std::vector<size_t> batches_for(const std::vector<std::uint32_t>& accesses) {
  std::vector<compiler::KernelFacts> kernels;
  kernels.reserve(accesses.size());
  for (const std::uint32_t count : accesses) kernels.push_back({.accesses_in_source = count});
  return batches_of(kernels);
}

TEST(Batches, HoldSmallKernelsUntilTheyAreFull) {
  EXPECT_THAT(batches_for({9, 9, 9, 9, 20, 1}), ElementsAre(0, 0, 0, 1, 1, 2));
}

TEST(Batches, LeaveALargeKernelAlone) { EXPECT_THAT(batches_for({100, 2, 32, 2}), ElementsAre(0, 1, 2, 1)); }

TEST(Batches, AreFilledByKernelsWithoutAccessesToo) {
  EXPECT_EQ(batches_for(std::vector<std::uint32_t>(33)).back(), 1);
}

}  // namespace
}  // namespace clsan::twins
