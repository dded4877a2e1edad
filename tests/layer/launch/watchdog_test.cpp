#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSource = R"(
kernel void spin(global volatile int* flag, int until) { while (flag[0] != until) {} }
kernel void bystander(global int* out) { out[0] = 1; })";

/// Launches both kernels once, as PoCL compiles them inside their first launch. Returns the one that will hang.
cl_kernel warm_up(Session& cl, cl_kernel bystander) {
  cl_mem flag = cl.ints(1);
  cl_kernel spin = with(cl.kernel("spin", kSource), flag, 0);
  cl.launch(spin);
  cl.launch(bystander);
  cl.finish();
  return with(spin, flag, 1);
}

/// Blocks on the device as a stuck program does, and ends a while after the first report.
[[noreturn]] void stay_stuck(Session& cl) {
  std::thread{[] {
    for (int round = 0; round < 2000 && findings_so_far() == 0; ++round) std::this_thread::sleep_for(10ms);
    std::this_thread::sleep_for(700ms);
    _exit(0);
  }}.detach();
  cl.finish();
  _exit(kWrongResult);
}

void hang_among_bystanders(Session& cl) {
  cl_kernel bystander = with(cl.kernel("bystander", kSource), cl.ints(1));
  cl_kernel spin = warm_up(cl, bystander);
  cl_command_queue held_up = cl.new_queue();
  cl.launch(bystander, {.queue = held_up, .after = cl.user_event()});
  must(clFlush(held_up));
  cl.launch(spin);
  cl.launch(bystander);
  stay_stuck(cl);
}

ResultMatcher NamesOnlyTheSpinner() {
  return AllOf(HasFindings(1), HasFinding({{"kind", "hang"},
                                           {"severity", "error"},
                                           {"kernel", "spin"},
                                           {"launch", 4},
                                           {"message", Mentions({"0.3 s"})},
                                           {"details", Mentions({"until (argument 1) = 1"})},
                                           {"stacks", Mentions({"watchdog_test.cpp"})}}));
}

int watchdog_threads() {
  int count = 0;
  for (const auto& task : std::filesystem::directory_iterator{"/proc/self/task"}) {
    count += read_file(task.path() / "comm") == "clsan-watchdog\n" ? 1 : 0;
  }
  return count;
}

TEST(Watchdog, NamesTheRunningKernelAndNotThoseThatWait) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    EXPECT_THAT(run({.mode = mode, .options = {"watchdog=0.3", "dependencies=0"}}, hang_among_bystanders),
                AllOf(NamesOnlyTheSpinner(), ExitsWith(kErrorExitCode)));
  }
}

TEST(Watchdog, WorksWithADriverThatNeverSaysRunning) {
  const Conditions warm{.device = Device::generic_mock};
  // Such a driver's time for compiling would count, so its cache is filled first.
  EXPECT_THAT(run(warm, [](Session& cl) { warm_up(cl, with(cl.kernel("bystander", kSource), cl.ints(1))); }),
              IsClean());
  // The command would put clsan below the other layer. Without it, nothing changes the status of an _exit.
  const std::string layers = built("tests/mock/libclsan_never_running_layer.so") + ":" + built("lib/libclsan.so");
  EXPECT_THAT(run({.device = Device::generic_mock,
                   .wrapping = Wrapping::layer,
                   .options = {"watchdog=0.3", "dependencies=0"},
                   .environment = {{"OPENCL_LAYERS", layers}}},
                  hang_among_bystanders),
              AllOf(NamesOnlyTheSpinner(), ExitsWith(0)));
}

TEST(Watchdog, EndsTheRunWithHaltOnError) {
  const Result result = run({.options = {"watchdog=0.3", "halt-on-error=1"}}, [](Session& cl) {
    cl.launch(with(cl.kernel("spin", kSource), cl.ints(1), 1));
    stay_stuck(cl);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(128 + SIGABRT), HasFinding({{"kind", "hang"}}), HasSummary({{"errors", 1}})));
}

TEST(Watchdog, LongWaitForAUserEventIsNoHang) {
  const Result result = run({.options = {"watchdog=0.3"}}, [](Session& cl) {
    cl_mem buffer = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), buffer);
    cl_event user_event = cl.user_event();
    cl.launch(increment, {.after = user_event});
    for (int round = 1; round < 500; ++round) cl.launch(increment);
    must(clFlush(cl.queue));
    std::this_thread::sleep_for(700ms);
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    show("sum", cl.read(buffer, 1)[0]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("sum=500\n")));
}

TEST(Watchdog, HasAThreadOnlyWhenItIsOn) {
  const Program program = [](Session& cl) {
    cl.launch(with(cl.kernel("fill"), cl.ints(1), 1));
    cl.finish();
    show("threads", watchdog_threads());
  };
  EXPECT_THAT(run(program), Prints("threads=0\n"));
  EXPECT_THAT(run({.options = {"watchdog=60"}}, program), AllOf(IsClean(), Prints("threads=1\n")));
}

}  // namespace
}  // namespace clsan::testing
