#include "harness/harness.h"

namespace clsan::testing {
namespace {

// The other tests prove little unless the mock is as unhelpful as the driver that it plays.

using CreateBufferNV = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);

CreateBufferNV create_buffer_nv(const Session& cl) {
  return reinterpret_cast<CreateBufferNV>(clGetExtensionFunctionAddressForPlatform(cl.platform, "clCreateBufferNV"));
}

Conditions bare(Device device, Environment environment = {}) {
  return {.device = device, .wrapping = Wrapping::bare, .environment = std::move(environment)};
}

TEST(MockDriver, OnlyPinnedMemoryShowsHowFarTheDeviceGot) {
  const Environment fault = {{"MOCK_FAULT_KERNEL", "increment"}, {"MOCK_FAULT_LAUNCH", "23"}};
  const Result result = run(bare(Device::nvidia_mock, fault), [](Session& cl) {
    static int own_memory = 0;
    cl_mem pinned = cl.own(make(create_buffer_nv(cl), cl.context, 0, 1, 4, nullptr), clReleaseMemObject);
    cl_mem host_allocated = cl.buffer(4, CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR, &own_memory);
    cl_mem in_own_memory = cl.buffer(4, CL_MEM_USE_HOST_PTR, &own_memory);
    const auto* pinned_view = reinterpret_cast<int*>(cl.map(pinned, 0, 4));
    const auto* host_allocated_view = reinterpret_cast<int*>(cl.map(host_allocated, 0, 4));
    cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
    cl_event last = nullptr;
    for (int launch = 1; launch <= 50; ++launch) {
      for (cl_mem marker : {pinned, host_allocated, in_own_memory}) {
        must(clEnqueueFillBuffer(cl.queue, marker, &launch, 4, 0, 4, 0, nullptr, nullptr));
      }
      last = cl.launch_with_event(increment);
    }
    show("finish", clFinish(cl.queue));
    show("event", ask<cl_int>(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS));
    show("pinned", *pinned_view);
    show("others", *host_allocated_view + own_memory);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(0), Prints("finish=-36\nevent=-9999\npinned=23\nothers=0\n")));
}

TEST(MockDriver, GenericGpuHasNoPinnedMemory) {
  EXPECT_THAT(run(bare(Device::generic_mock), [](Session& cl) { show("found", create_buffer_nv(cl) != nullptr); }),
              Prints("found=0\n"));
}

TEST(MockDriver, GivesArgumentNamesOnlyOnRequest) {
  const Result result = run(bare(Device::nvidia_mock), [](Session& cl) {
    for (const char* options : {static_cast<const char*>(nullptr), "-cl-kernel-arg-info"}) {
      cl_kernel kernel = cl.own(make(clCreateKernel, cl.program(nullptr, options), "fill"), clReleaseKernel);
      show("status", clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, 0, nullptr, nullptr));
    }
  });
  EXPECT_THAT(result, Prints("status=-19\nstatus=0\n"));
}

}  // namespace
}  // namespace clsan::testing
