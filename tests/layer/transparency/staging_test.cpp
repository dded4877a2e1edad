// NVIDIA's driver can hang in a read that does not block, unless its memory is pinned. The mock aborts in any such
// read.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

Result run_pinned(const Program& program) {
  return run({.device = Device::nvidia_mock,
              .mode = Mode::deep,
              .options = {"uninit-readback=1"},
              .environment = {{"MOCK_NEEDS_PINNED_READS", "1"}}},
             program);
}

TEST(Staging, MockRefusesOtherMemory) {
  const Result result = run_pinned([](Session& cl) {
    int value = 0;
    clEnqueueReadBuffer(cl.queue, cl.ints(1), CL_FALSE, 0, sizeof value, &value, 0, nullptr, nullptr);
    show("returned", 1);
    cl.finish();
  });
  EXPECT_THAT(result, Not(Prints("returned=1\n")));
}

// Their logs take more than one block.
TEST(Staging, ServesManyPrecedentsAtOnce) {
  const Result result = run_pinned([](Session& cl) {
    cl_kernel kernel = with(cl.kernel("fill"), cl.buffer(4096), 1);
    for (int round = 0; round < 4; ++round) {
      for (size_t size = 1; size <= 24; ++size) cl.launch(kernel, {.global = size});
      if (round > 0) cl.finish();
    }
  });
  EXPECT_THAT(result, AllOf(IsClean(), Not(HasSummary({{"launches_trusted", kAbsent}}))));
}

TEST(Staging, ServesABitmapThatIsLargerThanABlock) {
  constexpr size_t kInts = size_t{3} << 20;
  const Result result = run_pinned([](Session& cl) {
    cl_mem buffer = cl.buffer(kInts * sizeof(int));
    cl.launch(with(cl.kernel("fill"), buffer, 1), {.global = 5});
    cl.read(buffer, kInts);
  });
  EXPECT_THAT(result, HasOnlyWarning({{"kind", "uninit-read"}, {"offset", 20}}));
}

}  // namespace
}  // namespace clsan::testing
