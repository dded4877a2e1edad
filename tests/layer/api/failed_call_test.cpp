#include <CL/cl_gl.h>

#include <csignal>
#include <cstdlib>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kBroken = "kernel void mark(global int* v) { *v = undeclared_name; }";

ResultMatcher HasOnlyFailure(int status, std::initializer_list<std::string> parts) {
  return AllOf(ExitsWith(status), HasFindings(1),
               HasFinding({{"kind", "api-error"}, {"severity", "warning"}, {"message", Mentions(parts)}}));
}

cl_program unbuilt(Session& cl, const char* source) {
  return cl.own(make(clCreateProgramWithSource, cl.context, 1, &source, nullptr), clReleaseProgram);
}

/// Null on PoCL. NVIDIA's driver refuses such a buffer only at its first use.
cl_mem too_large_buffer(Session& cl) {
  const auto largest = ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  return clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 5 * largest, nullptr, nullptr);
}

cl_int read_int(Session& cl, cl_mem buffer, cl_event* event = nullptr) {
  static int value;
  return clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, nullptr, event);
}

void probe_for_device(Session& cl) {
  cl_device_id device = nullptr;
  require(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, nullptr) == CL_DEVICE_NOT_FOUND);
}

TEST(FailedCall, ChainOfUncheckedCallsIsOneReportOfTheFirst) {
  const Result result = run([](Session& cl) {
    cl_device_id device = nullptr;
    clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_CUSTOM, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    clEnqueueUnmapMemObject(queue, clCreateBuffer(context, 0, 4, nullptr, nullptr), nullptr, 0, nullptr, nullptr);
    std::exit(3);
  });
  EXPECT_THAT(
      result,
      AllOf(HasOnlyFailure(3, {"clGetDeviceIDs", "CL_DEVICE_NOT_FOUND", "CL_DEVICE_TYPE_CUSTOM"}),
            Logs({"has 1 device of type", "Then clCreateContext was given no valid device", "failed at", "used at"})));
}

TEST(FailedCall, NullBufferIsTracedToItsSizeAndTheLimit) {
  const Result result = run({.device = Device::pocl}, [](Session& cl) {
    cl_mem large = too_large_buffer(cl);
    cl.ints(1);
    for (int round = 0; round < 3; ++round) require(read_int(cl, large) == CL_INVALID_MEM_OBJECT);
    show("largest", ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  });
  const long long largest = std::strtoll(result.out.c_str() + result.out.find('=') + 1, nullptr, 10);
  EXPECT_THAT(result, HasOnlyFailure(0, {"clCreateBuffer", std::to_string(5 * largest), std::to_string(largest)}));
}

TEST(FailedCall, NullKernelIsTracedToTheBuildAndItsLog) {
  const Result result = run([](Session& cl) {
    cl_program program = unbuilt(cl, kBroken);
    clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, "mark", nullptr);
    set_argument(kernel, 0, cl.ints(1));
  });
  EXPECT_THAT(result, AllOf(HasOnlyFailure(0, {"clBuildProgram", "CL_BUILD_PROGRAM_FAILURE"}),
                            Logs({"undeclared identifier 'undeclared_name'", "As a result, clCreateKernel failed"})));
}

TEST(FailedCall, NullKernelIsReportedBeforeTheDriverCanCrashOnIt) {
  const Result result = run([](Session& cl) {
    cl_kernel kernel = clCreateKernel(cl.program(), "absent", nullptr);
    cl.ints(1);
    cl.try_launch(kernel);
  });
  EXPECT_THAT(result, AllOf(HasFindings(1),
                            Logs({"CL_INVALID_KERNEL_NAME", "clEnqueueNDRangeKernel was given a null kernel"})));
}

TEST(FailedCall, CrashIsBlamedOnAFailedSetUpButAnInterruptIsNot) {
  const auto probe_and_raise = [](int signal) {
    return run({.device = Device::pocl}, [=](Session& cl) {
      cl.launch(with(cl.kernel("fill"), cl.ints(1), 1));
      cl.finish();
      probe_for_device(cl);
      signal == SIGABRT ? std::abort() : static_cast<void>(std::raise(signal));
    });
  };
  EXPECT_THAT(probe_and_raise(SIGABRT), HasOnlyFailure(128 + SIGABRT, {"clGetDeviceIDs", "killed by SIGABRT"}));
  EXPECT_THAT(probe_and_raise(SIGALRM), AllOf(ExitsWith(128 + SIGALRM), HasFindings(0), HasSummary()));
}

TEST(FailedCall, EventOfAFailedCommandCountsAsItsResult) {
  const Result result = run([](Session& cl) {
    cl_event event = nullptr;
    read_int(cl, cl.buffer(4, CL_MEM_HOST_NO_ACCESS), &event);
    clWaitForEvents(1, &event);
  });
  EXPECT_THAT(result, HasOnlyFailure(0, {"clEnqueueReadBuffer", "CL_MEM_HOST_NO_ACCESS"}));
}

TEST(FailedCall, ExitAfterAFailureGivesItsCause) {
  const std::pair<Program, std::string> cases[] = {
      {[](Session& cl) { clCreateBuffer(cl.context, 0, 0, nullptr, nullptr); }, "It asked for 0 bytes"},
      {[](Session& cl) { clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, 4, nullptr, nullptr); },
       "need a host pointer"},
      {[](Session& cl) { cl.sub_buffer(cl.ints(64), 4, 8); }, "Its origin is 4"},
      {[](Session& cl) { cl.kernel("fil"); }, "the nearest name is 'fill'"},
      {[](Session& cl) { clCreateKernel(unbuilt(cl, kBroken), "mark", nullptr); }, "has not been built"},
      {[](Session& cl) { cl.program(kBroken, "-no-such-option"); }, "'-no-such-option'"},
      {[](Session& cl) { ask<cl_uint>(clGetDeviceInfo, cl.device, CL_DEVICE_GLOBAL_MEM_SIZE); },
       "takes 8 bytes, and there was room for 4"},
      {[](Session& cl) { clGetExtensionFunctionAddressForPlatform(cl.platform, "clAbsentEXT"); }, "'clAbsentEXT'"},
      {[](Session& cl) {
         cl_event event = nullptr;
         must(read_int(cl, cl.ints(1), &event));
         ask<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END);
       },
       "CL_QUEUE_PROFILING_ENABLE"},
      {[](Session& cl) {
         const cl_image_format format{CL_RGBA, CL_FLOAT};
         const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 1000000, 2};
         clCreateImage(cl.context, 0, &format, &description, nullptr, nullptr);
       },
       "1000000 x 2 pixels"},
  };
  for (const auto& [fail, cause] : cases) {
    const Result result = run({.device = Device::pocl, .mode = Mode::fast}, [&](Session& cl) {
      fail(cl);
      cl.finish();
      cl.release(cl.queue);
      std::exit(kCallFailed);
    });
    EXPECT_THAT(result, AllOf(HasOnlyFailure(kCallFailed, {"exited with status 1"}), Logs({cause})));
  }
}

TEST(FailedCall, ShortageSaysWhatTheContextHolds) {
  const Result result =
      run({.device = Device::nvidia_mock, .environment = {{"MOCK_MEMORY", "1000000"}}}, [](Session& cl) {
        for (;;) cl.buffer(400000);
      });
  EXPECT_THAT(result, HasOnlyFailure(kCallFailed, {"asked for 400000 bytes", "800000 bytes in 2 allocations"}));
}

TEST(FailedCall, ProbeThatFellBackIsNotBlamedForALaterFailure) {
  const Result result = run({.device = Device::pocl}, [](Session& cl) {
    probe_for_device(cl);
    require(!too_large_buffer(cl));
    require(clBuildProgram(unbuilt(cl, kBroken), 0, nullptr, nullptr, nullptr, nullptr) != CL_SUCCESS);
    cl.ints(1);
    std::exit(3);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(3), HasFindings(0), HasSummary()));
}

TEST(FailedCall, CleaningUpNullHandlesIsNoUse) {
  const Result result = run({.device = Device::pocl}, [](Session& cl) {
    require(clReleaseMemObject(too_large_buffer(cl)) == CL_INVALID_MEM_OBJECT);
    cl_command_queue queue = clCreateCommandQueue(cl.context, cl.device, ~0ULL, nullptr);
    clFinish(queue);
    clReleaseCommandQueue(queue);
    probe_for_device(cl);
  });
  EXPECT_THAT(result, IsClean());
}

TEST(FailedCall, FailedCommandIsBlamedUntilManyHaveFollowed) {
  const auto fail_then_read = [](int reads) {
    return run([=](Session& cl) {
      require(read_int(cl, cl.buffer(4, CL_MEM_HOST_NO_ACCESS)) == CL_INVALID_OPERATION);
      cl_mem other = cl.ints(1);
      for (int read = 0; read < reads; ++read) must(read_int(cl, other));
      std::exit(3);
    });
  };
  EXPECT_THAT(fail_then_read(10), HasOnlyFailure(3, {"clEnqueueReadBuffer", "CL_INVALID_OPERATION"}));
  EXPECT_THAT(fail_then_read(300), AllOf(ExitsWith(3), HasFindings(0)));
}

TEST(FailedCall, CommandThatIsRetriedIsForgotten) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(1);
    require(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr) == CL_INVALID_VALUE);
    must(read_int(cl, buffer));
    std::exit(3);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(3), HasFindings(0)));
}

TEST(FailedCall, FailureThatHasItsOwnFindingIsNotReportedTwice) {
  const Result result = run([](Session& cl) { must(read_int(cl, cl.buffer(2))); });
  EXPECT_THAT(result, AllOf(ExitsWith(kCallFailed), HasFindings(1), HasFinding({{"kind", "transfer-bounds"}})));
}

TEST(FailedCall, NullArgumentIsReportedOnlyIfItDoesHarm) {
  const auto pass_to = [](const char* name) {
    return run({.device = Device::pocl}, [=](Session& cl) {
      const char* source = R"(
        kernel void optional(global int* cache) { if (cache) *cache = 1; }
        kernel void needed(global int* cache) { *cache = 1; })";
      cl_mem cache = too_large_buffer(cl);
      cl.launch(with(cl.kernel(name, source), cache));
      cl.finish();
    });
  };
  EXPECT_THAT(pass_to("optional"), IsClean());
  EXPECT_THAT(pass_to("needed"), AllOf(HasFinding({{"kind", "api-error"}, {"message", Mentions({"clCreateBuffer"})}}),
                                       Logs({"cache (argument 0) of kernel needed was set to null"})));
}

TEST(FailedCall, FunctionNewerThanThePlatformIsReportedBeforeItCrashes) {
  const Conditions old{.device = Device::nvidia_mock, .environment = {{"MOCK_OPENCL_1_2", "1"}}};
  EXPECT_THAT(
      run(old, [](Session& cl) { clCreateCommandQueueWithProperties(cl.context, cl.device, nullptr, nullptr); }),
      HasOnlyFailure(128 + SIGSEGV, {"clCreateCommandQueueWithProperties needs OpenCL 2.0", "has 1.2"}));
  EXPECT_THAT(run(old, [](Session& cl) { must(clEnqueueBarrierWithWaitList(cl.new_queue(), 0, nullptr, nullptr)); }),
              IsClean());
}

TEST(FailedCall, NullEntryOfThePlatformIsReportedBeforeItCrashes) {
  const Result result =
      run({.device = Device::pocl}, [](Session& cl) { clCreateEventFromGLsyncKHR(cl.context, nullptr, nullptr); });
  EXPECT_THAT(result, HasOnlyFailure(128 + SIGSEGV, {"does not have clCreateEventFromGLsyncKHR"}));
}

}  // namespace
}  // namespace clsan::testing
