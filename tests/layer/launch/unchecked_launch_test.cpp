// Launches that clsan could not see to their end.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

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

}  // namespace
}  // namespace clsan::testing
