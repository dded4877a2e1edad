// Drivers that answer a fault of the GPU with abort().

#include <unistd.h>

#undef NDEBUG
#include <cassert>
#include <csignal>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

Conditions aborting_in(const char* where) {
  return {.device = Device::generic_mock,
          .mode = Mode::fast,
          .environment = {{"MOCK_FAULT_KERNEL", "scatter"}, {"MOCK_FAULT_ABORTS", where}}};
}

void fault_in_second_launch(Session& cl) {
  cl_mem buffer = cl.ints(64);
  cl.launch(with(cl.kernel("poke"), buffer, cl_long{64}));
  cl.launch(with(cl.kernel("scatter"), buffer, 1, 31337, 1.0F));
  cl.finish();
}

ResultMatcher BlamesScatter() {
  return AllOf(HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}, {"launch", 2}}), Logs({"31337", "abort()"}),
               HasFinding({{"kind", "oob-write"}, {"kernel", "poke"}}), HasSummary({{"errors", 2}}));
}

TEST(DriverAbort, NamesTheKernelAndStillKillsTheProcess) {
  for (const char* where : {"thread", "wait"}) {
    EXPECT_THAT(run(aborting_in(where), fault_in_second_launch), AllOf(BlamesScatter(), ExitsWith(128 + SIGABRT)));
  }
}

TEST(DriverAbort, ProgramsHandlerRunsAfterTheReport) {
  const Result result = run(aborting_in("thread"), [](Session& cl) {
    std::signal(SIGABRT, [](int) { _exit(42); });
    fault_in_second_launch(cl);
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), ExitsWith(42)));
}

TEST(DriverAbort, ProgramsOwnIsNotBlamedOnAnUnfinishedLaunch) {
  const std::vector<std::function<void(Session&)>> ways = {
      [](Session&) { std::abort(); }, [](Session&) { std::thread([] { std::abort(); }).join(); },
      [](Session& cl) { assert(cl.queue == nullptr); },
      [](Session& cl) {
        cl_event event = cl.user_event();
        must(clSetEventCallback(event, CL_COMPLETE, [](cl_event, cl_int, void*) { std::abort(); }, nullptr));
        must(clSetUserEventStatus(event, CL_COMPLETE));
        while (true) pause();
      }};
  for (const auto& way : ways) {
    const Result result = run({.device = Device::generic_mock, .mode = Mode::fast}, [&](Session& cl) {
      cl.launch(with(cl.kernel("increment"), cl.ints(1)), {.after = cl.user_event()});
      way(cl);
    });
    EXPECT_THAT(result, AllOf(HasFindings(0), ExitsWith(128 + SIGABRT)));
  }
}

}  // namespace
}  // namespace clsan::testing
