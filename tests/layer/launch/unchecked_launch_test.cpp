// Launches that clsan could not see to their end, or not see into, and look-ups that hide nothing.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

/// Exits while a launch that has written `out[slot]` is still running.
Program exiting_during_a_launch(int slot) {
  return [=](Session& cl) {
    cl_kernel spin = cl.kernel("spin", R"(
      kernel void spin(global int* out, int slot, volatile global int* stay) {
        out[slot] = 0;
        while (*stay) {}
      })");
    int one = 1;
    cl_mem stay = cl.buffer(sizeof one, CL_MEM_COPY_HOST_PTR, &one);
    // The first launch has the driver compile, which it cannot do while the process exits.
    cl.launch(with(spin, cl.ints(4), 0, cl.ints(1)));
    cl.finish();
    cl.launch(with(spin, cl.ints(4), slot, stay));
    must(clFlush(cl.queue));
    std::exit(0);
  };
}

class UnfinishedLaunch : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, UnfinishedLaunch, each_device(), device_name);

TEST_P(UnfinishedLaunch, HasWhatItRecordedReported) {
  // The second worker is for the read of a GPU's log.
  const Conditions conditions{
      .mode = Mode::precise, .options = {"leaks=0"}, .environment = {{"POCL_MAX_PTHREAD_COUNT", "2"}}};
  EXPECT_THAT(run(conditions, exiting_during_a_launch(4)),
              AllOf(HasOnlyError({{"kind", "oob-write"}, {"kernel", "spin"}, {"launch", 2}, {"line", 3}}),
                    HasSummary({{"launches", 2}, {"launches_instrumented", 1}, {"fallbacks", 1}})));
}

TEST(UnfinishedLaunchOnTheHost, HasItsRedZonesInspected) {
  EXPECT_THAT(run({.device = Device::pocl, .mode = Mode::fast, .options = {"leaks=0"}}, exiting_during_a_launch(4)),
              HasOnlyError({{"kind", "oob-write"}, {"kernel", "spin"}, {"offset", 16}}));
}

TEST(UnfinishedLaunchUnderStrict, FailsTheRunUnlessAnExitHandlerWaitsForIt) {
  const auto exiting = [](bool waits) {
    return [=](Session& cl) {
      static cl_event user_event = cl.user_event();
      static cl_command_queue queue = cl.queue;
      cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
      cl.launch(increment);
      cl.finish();
      cl.launch(increment, {.after = user_event});
      if (waits) {
        std::atexit([] {
          must(clSetUserEventStatus(user_event, CL_COMPLETE));
          must(clFinish(queue));
        });
      }
      std::exit(0);
    };
  };
  const Conditions strict{.mode = Mode::precise, .options = {"leaks=0", "strict=1"}};
  EXPECT_THAT(run(strict, exiting(false)),
              AllOf(ExitsWith(kErrorExitCode), HasFindings(0), HasNote({{"message", Mentions({"had not finished"})}}),
                    HasSummary({{"launches", 2}, {"launches_instrumented", 1}})));
  EXPECT_THAT(run(strict, exiting(true)), AllOf(IsClean(), HasSummary({{"launches_instrumented", 2}})));
}

template <typename Function>
Function* look_up(const Session& cl, const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(cl.platform, name);
  if (!address) std::exit(kUnsupported);
  return reinterpret_cast<Function*>(address);
}

Program replaying(int times) {
  return [=](Session& cl) {
    // The headers' own types for these change from one version to the next.
    auto* create =
        look_up<void*(cl_uint, const cl_command_queue*, const void*, cl_int*)>(cl, "clCreateCommandBufferKHR");
    auto* record =
        look_up<cl_int(void*, cl_command_queue, const void*, cl_kernel, cl_uint, const size_t*, const size_t*,
                       const size_t*, cl_uint, const cl_uint*, cl_uint*, void*)>(cl, "clCommandNDRangeKernelKHR");
    auto* replay = look_up<cl_int(cl_uint, cl_command_queue*, void*, cl_uint, const cl_event*, cl_event*)>(
        cl, "clEnqueueCommandBufferKHR");
    cl_mem value = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), value);
    cl.launch(increment);
    void* commands = make(create, 1, &cl.queue, nullptr);
    const size_t one = 1;
    for (int launch = 0; launch < 2; ++launch) {
      must(record(commands, nullptr, nullptr, increment, 1, nullptr, &one, nullptr, 0, nullptr, nullptr, nullptr));
    }
    must(look_up<cl_int(void*)>(cl, "clFinalizeCommandBufferKHR")(commands));
    for (int time = 0; time < times; ++time) {
      must(replay(0, nullptr, commands, 0, nullptr, nullptr));
      cl.finish();
    }
    show("value", cl.read(value, 1)[0]);
    must(look_up<cl_int(void*)>(cl, "clReleaseCommandBufferKHR")(commands));
  };
}

TEST(CommandBuffer, LaunchesAreCountedAsUncheckedAndFailStrict) {
  const Conditions strict{.device = Device::pocl, .mode = Mode::precise, .options = {"strict=1"}};
  EXPECT_THAT(run(strict, replaying(1)),
              AllOf(ExitsWith(kErrorExitCode), HasFindings(0), Prints("value=3\n"),
                    HasNote({{"kernel", "increment"}, {"message", Mentions({"command buffer"})}}),
                    HasSummary({{"launches", 3}, {"launches_instrumented", 1}, {"fallbacks", 2}})));
  EXPECT_THAT(run(strict, replaying(0)), AllOf(IsClean(), HasSummary({{"launches", 1}})));
}

TEST(CommandBuffer, LaunchesOfAnExcludedKernelDoNotFailStrict) {
  EXPECT_THAT(run({.device = Device::pocl, .options = {"strict=1", "exclude-kernels=increment"}}, replaying(1)),
              AllOf(IsClean(), HasSummary({{"launches", 3}, {"launches_excluded", 3}})));
}

TEST(SharingFunction, LookingOneUpDropsNoCheck) {
  const Result result = run([](Session& cl) {
    for (const char* name :
         {"clEnqueueAcquireEGLObjectsKHR", "clCreateFromEGLImageKHR", "clCreateEventFromGLsyncKHR"}) {
      look_up<void()>(cl, name);
    }
    cl_mem buffer = cl.ints(4);
    cl_command_queue other = cl.new_queue();
    cl.launch(with(cl.kernel("increment"), buffer), {.queue = other});
    cl.read(buffer, 4);
    must(clFinish(other));
  });
  EXPECT_THAT(result, AllOf(HasFinding({{"kind", "missing-dependency"}}), Not(HasNote())));
}

}  // namespace
}  // namespace clsan::testing
