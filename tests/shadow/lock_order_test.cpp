#include "support/lock_order.h"

#include <gtest/gtest.h>

namespace clsan {
namespace {

class LockOrder : public testing::Test {
 protected:
  CheckedMutex<LockRank::kernel, std::mutex> kernel_;
  CheckedMutex<LockRank::queue_tracker, std::mutex> tracker_;
};

TEST_F(LockOrder, ALowerRankAfterAHigherOneAborts) {
  const std::lock_guard lock{tracker_};
  EXPECT_DEATH(kernel_.lock(), "rank 0 was taken after one of a higher rank");
}

TEST_F(LockOrder, TryingIsAlwaysAllowed) {
  const std::lock_guard lock{tracker_};
  EXPECT_TRUE(std::unique_lock(kernel_, std::try_to_lock));
}

TEST_F(LockOrder, ACallFromTheProgramStartsAgain) {
  const std::lock_guard lock{tracker_};
  const CheckedLockScope call;
  EXPECT_TRUE(std::unique_lock(kernel_));
}

}  // namespace
}  // namespace clsan
