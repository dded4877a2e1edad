#include "launch/scan_pace.h"

#include <gtest/gtest.h>

namespace clsan::launch {
namespace {

TEST(ScanPace, IsKeptByWaitsOnlyWhileTheHostKeepsUpAndItsWaitsScan) {
  ScanPace pace;
  pace.count_scan(1000);
  EXPECT_TRUE(pace.is_kept_by_waits(1500, 1470));
  EXPECT_FALSE(pace.is_kept_by_waits(1500, 1000));
  EXPECT_FALSE(pace.is_kept_by_waits(2000, 1970));
}

}  // namespace
}  // namespace clsan::launch
