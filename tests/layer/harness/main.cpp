#include <gmock/gmock.h>

#include "harness/run.h"

int main(int argc, char** argv) {
  ::testing::InitGoogleMock(&argc, argv);
  if (clsan::testing::is_replay()) {
    // The streams belong to the program under test.
    auto& listeners = ::testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
  }
  return RUN_ALL_TESTS();
}
