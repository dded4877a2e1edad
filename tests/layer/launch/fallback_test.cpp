// What happens when the driver has no room for red zones, or cannot scan them.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

Conditions on_mock(const std::string& variable, const std::string& value) {
  return {.device = Device::nvidia_mock, .mode = Mode::fast, .environment = {{variable, value}}};
}

Program computing(size_t count) {
  return [=](Session& cl) {
    cl_mem buffer = cl.ints(count);
    cl.launch(with(cl.kernel("fill"), buffer, 6), {.global = count});
    cl.launch(with(cl.kernel("increment"), buffer), {.global = count});
    require(cl.read(buffer, count) == std::vector(count, 7));
  };
}

constexpr size_t kMebibyte = 1 << 20;

TEST(Fallback, BufferWithNoRoomForRedZonesWorksAndGetsANote) {
  EXPECT_THAT(run(on_mock("MOCK_FAIL_ABOVE", std::to_string(kMebibyte)), computing(kMebibyte / sizeof(int))),
              AllOf(IsClean(), HasNote()));
}

TEST(Fallback, BufferWithRoomGetsNoNote) {
  EXPECT_THAT(run({.device = Device::nvidia_mock, .mode = Mode::fast}, computing(kMebibyte / sizeof(int))),
              AllOf(IsClean(), ::testing::Not(HasNote())));
}

TEST(Fallback, SvmWithNoRoomForRedZonesWorksAndGetsANote) {
  const Result result = run(on_mock("MOCK_FAIL_ABOVE", std::to_string(kMebibyte)), [](Session& cl) {
    void* svm = cl.svm(kMebibyte);
    int first = 0;
    cl.launch(with(cl.kernel("fill"), Svm{svm}, 6));
    must(clEnqueueSVMMemcpy(cl.queue, CL_TRUE, &first, svm, sizeof first, 0, nullptr, nullptr));
    require(first == 6);
  });
  EXPECT_THAT(result, AllOf(IsClean(), HasNote()));
}

TEST(Fallback, OtherBuffersAreStillChecked) {
  const Result result = run(on_mock("MOCK_FAIL_ABOVE", std::to_string(kMebibyte)), [](Session& cl) {
    cl.launch(with(cl.kernel("poke_both"), cl.buffer(kMebibyte), cl_long{0}, cl.ints(100), cl_long{100}));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"arg_name", "second"}}), HasNote()));
}

TEST(Fallback, AllocationThatFailsWithoutRedZonesTooGivesTheDriversError) {
  const Result result = run(on_mock("MOCK_FAIL_ABOVE", std::to_string(kMebibyte)), [](Session& cl) {
    cl_int status = CL_SUCCESS;
    require(clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 2 * kMebibyte, nullptr, &status) == nullptr);
    require(status == CL_MEM_OBJECT_ALLOCATION_FAILURE);
  });
  EXPECT_THAT(result, IsClean());
}

TEST(Fallback, DriverThatCannotMakeSubBuffersGivesRightResultsAndANote) {
  EXPECT_THAT(run(on_mock("MOCK_FAIL_SUB_BUFFERS", "1"), computing(100)), AllOf(IsClean(), HasNote()));
}

TEST(Fallback, ScanKernelThatDoesNotBuildGivesRightResultsAndANote) {
  EXPECT_THAT(run(on_mock("MOCK_FAIL_BUILD", "clsan_scan"), computing(100)), AllOf(IsClean(), HasNote()));
}

TEST(Fallback, LargestBufferThatTheDeviceAllowsCanBeCreated) {
  const Result result =
      run({.device = Device::pocl, .mode = Mode::fast, .environment = {{"POCL_MEMORY_LIMIT", "1"}}}, [](Session& cl) {
        cl_mem buffer = cl.buffer(ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
        cl.launch(with(cl.kernel("fill"), buffer, 6));
        require(cl.read(buffer, 1) == std::vector{6});
      });
  EXPECT_THAT(result, AllOf(IsClean(), HasNote()));
}

}  // namespace
}  // namespace clsan::testing
