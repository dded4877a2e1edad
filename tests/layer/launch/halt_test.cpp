#include <unistd.h>

#include <csignal>
#include <cstring>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

thread_local const char* volatile place = "another thread\n";

/// Says where the aborting thread stood, as a debugger would.
void show_place_on_abort() {
  place = "elsewhere\n";
  std::ignore = std::signal(SIGABRT, [](int) { std::ignore = write(STDOUT_FILENO, place, std::strlen(place)); });
}

void launch_guilty(Session& cl, cl_kernel kernel, const Launch& launch = {}) {
  place = "in the guilty enqueue\n";
  cl.launch(kernel, launch);
  place = "after it\n";
  cl.finish();
}

ResultMatcher HaltsInTheEnqueue(int launch) {
  return AllOf(Prints("in the guilty enqueue\n"), ExitsWith(128 + SIGABRT), HasSummary({{"errors", 1}}),
               HasFinding({{"kind", "oob-write"}, {"launch", launch}, {"stacks", Mentions({"kernel enqueued at"})}}));
}

class Halt : public OnEachDevice {
 protected:
  static void expect(const ResultMatcher& matcher, const Program& program) {
    for (const Mode mode : {Mode::fast, Mode::precise}) {
      EXPECT_THAT(run({.mode = mode, .options = {"halt-on-error=1"}}, program), matcher)
          << (mode == Mode::fast ? "fast" : "precise");
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, Halt, ::testing::Values(Device::any, Device::nvidia_mock), device_name);

TEST_P(Halt, StopsInsideTheGuiltyEnqueueHoweverLateItComes) {
  expect(HaltsInTheEnqueue(301), [](Session& cl) {
    show_place_on_abort();
    cl_mem buffer = cl.ints(100);
    cl_kernel poke = with(cl.kernel("poke"), buffer, cl_long{0});
    for (int round = 0; round < 300; ++round) cl.launch(poke);
    launch_guilty(cl, with(poke, buffer, cl_long{100}));
  });
}

TEST(HaltBesideAUserEvent, StopsAtALaunchThatOvertakesOneWhichIsHeldUp) {
  const auto program = [](Session& cl) {
    show_place_on_abort();
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{100});
    cl.launch(with(cl.kernel("fill"), cl.ints(1), 1), {.queue = queue, .after = cl.user_event()});
    launch_guilty(cl, poke, {.queue = queue});
  };
  for (const Mode mode : {Mode::fast, Mode::precise})
    EXPECT_THAT(run({.device = Device::pocl, .mode = mode, .options = {"halt-on-error=1"}}, program),
                HaltsInTheEnqueue(2));
}

TEST(HaltBesideAUserEvent, DoesNotWaitInVainWhereNoLaunchOvertakes) {
  const Conditions conditions{
      .device = Device::nvidia_mock, .options = {"halt-on-error=1"}, .environment = {{"MOCK_KEEPS_ORDER", "1"}}};
  const Result result = run(conditions, [](Session& cl) {
    cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = cl.user_event();
    cl.launch(with(cl.kernel("fill"), cl.ints(1), 1), {.queue = queue, .after = gate});
    cl.launch(with(cl.kernel("fill"), cl.ints(1), 1), {.queue = queue});
    must(clSetUserEventStatus(gate, CL_COMPLETE));
    must(clFinish(queue));
  });
  EXPECT_THAT(result, AllOf(IsClean(), ::testing::Not(HasNote())));
}

TEST(HaltBesideAUserEvent, WaitsForALaunchThatIsSlowToStart) {
  const Result result = run({.device = Device::pocl, .options = {"halt-on-error=1"}}, [](Session& cl) {
    show_place_on_abort();
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{100});
    cl.launch(with(cl.kernel("fill"), cl.ints(1), 1), {.after = cl.user_event()});
    cl_command_queue queue = cl.new_queue();
    const auto dawdle = [](void*) { usleep(300'000); };
    must(clEnqueueNativeKernel(queue, dawdle, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
    launch_guilty(cl, poke, {.queue = queue});
  });
  EXPECT_THAT(result, HaltsInTheEnqueue(2));
}

TEST_P(Halt, LaunchesBehindAUserEventDoNotBlockTheProgram) {
  expect(AllOf(IsClean(), ::testing::Not(HasNote()), Prints("sum=200\n")), [](Session& cl) {
    cl_mem buffer = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), buffer);
    cl_event user_event = cl.user_event();
    cl.launch(increment, {.after = user_event});
    alarm(10);
    for (int round = 1; round < 200; ++round) cl.launch(increment);
    alarm(0);
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    show("sum", cl.read(buffer, 1)[0]);
  });
}

TEST_P(Halt, GuiltyLaunchBehindAUserEventStopsTheNextWait) {
  expect(AllOf(Prints("in the wait\n"), HasFinding({{"kernel", "poke"}})), [](Session& cl) {
    show_place_on_abort();
    cl_event user_event = cl.user_event();
    cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100}), {.after = user_event});
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    place = "in the wait\n";
    cl.finish();
  });
}

TEST(HaltOnFault, StopsInsideTheEnqueueThatKillsTheDevice) {
  const Result result = run({.device = Device::nvidia_mock,
                             .mode = Mode::fast,
                             .options = {"halt-on-error=1"},
                             .environment = {{"MOCK_FAULT_KERNEL", "poke"}}},
                            [](Session& cl) {
                              show_place_on_abort();
                              launch_guilty(cl, with(cl.kernel("poke"), cl.ints(100), cl_long{0}));
                            });
  EXPECT_THAT(result, AllOf(Prints("in the guilty enqueue\n"), HasFinding({{"kind", "device-fault"}})));
}

}  // namespace
}  // namespace clsan::testing
