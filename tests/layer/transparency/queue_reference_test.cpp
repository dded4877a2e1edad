// A driver that needs no flushes is not told of the references to a queue that come and go around each launch.

#include <regex>

#include "harness/counting_layer.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr int kCopies = 100;

void copy_handle_for_each_launch(Session& cl) {
  cl_kernel kernel = with(cl.kernel("fill"), cl.ints(4), 1);
  for (int copy = 0; copy < kCopies; ++copy) {
    must(clRetainCommandQueue(cl.queue));
    cl.launch(kernel);
    must(clReleaseCommandQueue(cl.queue));
  }
  cl.finish();
}

int releases_in_driver(Device device, const Program& program) {
  const Result result = run(above_counting_layer({.device = device}), program);
  EXPECT_THAT(result, IsClean());
  std::smatch match;
  return std::regex_search(result.err, match, std::regex{"(\\d+) releases of queues"}) ? std::stoi(match[1]) : -1;
}

TEST(QueueReferences, ReachOnlyADriverThatNeedsTheirFlushes) {
  const int on_nvidia = releases_in_driver(Device::nvidia_mock, copy_handle_for_each_launch);
  const int elsewhere = releases_in_driver(Device::generic_mock, copy_handle_for_each_launch);
  EXPECT_GE(on_nvidia, 1);
  EXPECT_LT(on_nvidia, kCopies / 10);
  EXPECT_GT(elsewhere, kCopies);
}

class QueueReferencesOnEachDevice : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, QueueReferencesOnEachDevice, each_device(), device_name);

// While a failure is unexplained, hooks take no shortcuts.
TEST_P(QueueReferencesOnEachDevice, KeepTheQueueUntilTheLastRelease) {
  const Result result = run([](Session& cl) {
    cl_command_queue queue = make(clCreateCommandQueueWithProperties, cl.context, cl.device, nullptr);
    for (int copy = 0; copy < 3; ++copy) must(clRetainCommandQueue(queue));
    must(clReleaseCommandQueue(queue));
    require(!clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 0, nullptr, nullptr));
    must(clRetainCommandQueue(queue));
    for (int copy = 0; copy < 3; ++copy) must(clReleaseCommandQueue(queue));
    show("left", ask<cl_uint>(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT));
    cl.launch(with(cl.kernel("fill"), cl.ints(4), 1), {.queue = queue});
    must(clFinish(queue));
    must(clReleaseCommandQueue(queue));
    show("again", clReleaseCommandQueue(queue));
  });
  EXPECT_THAT(result, AllOf(Prints("left=1\nagain=-36\n"), HasOnlyError({{"kind", "use-after-release"}})));
}

}  // namespace
}  // namespace clsan::testing
