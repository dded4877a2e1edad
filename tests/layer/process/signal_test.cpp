#include <sys/mman.h>
#include <unistd.h>
#include <csetjmp>
#include <csignal>
#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr int kHandlerStatus = 42;

Result run_on_cpu(const Program& program, const Conditions& conditions = {.mode = Mode::fast}) {
  return run(conditions, [&](Session& cl) {
    cl.need(CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU);
    program(cl);
  });
}

void crash_in_a_kernel(Session& cl) {
  cl_mem buffer = cl.ints(64);
  cl.launch(with(cl.kernel("increment"), buffer));
  cl.launch(with(cl.kernel("scatter"), buffer, 1, 1, 1.0F));
  cl.launch(with(cl.kernel("increment"), buffer));
  cl.finish();
}

void crash_on_the_host() {
  void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<volatile char*>(page) = 1;
}

/// Returns once a kernel that never ends is running.
void start_endless_kernel(Session& cl) {
  cl.need(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
  auto* started = static_cast<volatile int*>(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int), 0));
  *started = 0;
  cl_kernel spin = cl.kernel("spin", "kernel void spin(volatile global int* flag) { *flag = 1; while (*flag) {} }");
  cl.launch(with(spin, Svm{const_cast<int*>(started)}));
  must(clFlush(cl.queue));
  while (*started == 0) std::this_thread::yield();
}

ResultMatcher BlamesScatter() {
  return AllOf(HasFindings(1), HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}, {"launch", 2}}));
}

TEST(Signal, CrashInAHelperThatIsNotInlinedNamesTheKernel) {
  const Result result = run_on_cpu([](Session& cl) {
    const char* source = R"(
      static __attribute__((noinline)) void put(global int* to, long at) { to[at] = 1; }
      kernel void far(global int* to, long at) { put(to, at); to[0] = 2; })";
    cl.launch(with(cl.kernel("far", source), cl.ints(1), cl_long{1} << 44));
    cl.finish();
  });
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "far"}}));
}

TEST(Signal, CrashAfterABarrierNamesTheKernel) {
  const Result result = run_on_cpu([](Session& cl) {
    const char* source = R"(
      kernel void far(global int* to, long at) {
        local int shared[8];
        shared[get_local_id(0)] = to[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        to[at + get_global_id(0)] = shared[7 - get_local_id(0)];
      })";
    cl_kernel far = with(cl.kernel("far", source), cl.ints(8), cl_long{1} << 44);
    cl.launch(with(cl.kernel("increment"), cl.ints(1)));
    cl.launch(far, {.global = 256, .local = 8});
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(1), HasFinding({{"kind", "device-fault"}, {"kernel", "far"}})));
}

/// Intel's driver copies with a kernel of the same name, on several threads.
void crash_in_a_transfer(Session& cl, void (*before_launch)()) {
  constexpr size_t kBytes = 1 << 20;
  cl_mem buffer = cl.ints(kBytes / sizeof(int));
  void* read_only = mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cl_kernel copy = with(cl.kernel("copy", "kernel void copy(global int* to) { to[to[0]] = 0; }"), buffer);
  before_launch();
  cl.launch(copy);
  clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, kBytes, read_only, 0, nullptr, nullptr);
}

ResultMatcher BlamesTheTransfer() {
  return AllOf(HasFindings(1), HasFinding({{"kind", "transfer-bounds"}}), ExitsWith(128 + SIGSEGV));
}

TEST(Signal, CrashInATransferIsNotBlamedOnTheLaunchBeforeIt) {
  EXPECT_THAT(run_on_cpu([](Session& cl) { crash_in_a_transfer(cl, [] {}); }), BlamesTheTransfer());
}

// The handler of a driver's LLVM is of this kind.
TEST(Signal, CrashThatOutlastsAOneShotHandlerIsExplained) {
  const Result result = run_on_cpu([](Session& cl) {
    crash_in_a_transfer(cl, [] {
      struct sigaction once = {};
      once.sa_flags = static_cast<int>(SA_RESETHAND);
      once.sa_handler = [](int) { std::ignore = write(STDERR_FILENO, "handled\n", 8); };
      sigaction(SIGSEGV, &once, nullptr);
    });
  });
  EXPECT_THAT(result, AllOf(BlamesTheTransfer(), Logs({"handled"})));
}

// Only one thread crashes, since a second would meet the default action and end the process at once.
TEST(Signal, CrashWhoseOneShotHandlerRestoresTheDefaultIsExplained) {
  const Result result = run_on_cpu([](Session& cl) {
    cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
    struct sigaction once = {};
    once.sa_flags = static_cast<int>(SA_RESETHAND);
    once.sa_handler = [](int signal) { std::ignore = std::signal(signal, SIG_DFL); };
    sigaction(SIGSEGV, &once, nullptr);
    cl.launch(increment);
    cl.finish();
    *static_cast<volatile int*>(mmap(nullptr, sizeof(int), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) = 1;
  });
  EXPECT_THAT(result, AllOf(HasSummary({{"launches", 1}}), ExitsWith(128 + SIGSEGV)));
}

TEST(Signal, WhatATwinRecordedBeforeItCrashedIsReported) {
  const Conditions performing{.mode = Mode::precise, .options = {"perform-bad-accesses=1"}};
  EXPECT_THAT(run_on_cpu(crash_in_a_kernel, performing),
              AllOf(HasFindings(2), HasFinding({{"kind", "oob-write"}, {"kernel", "scatter"}, {"launch", 2}}),
                    HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}})));
}

TEST(Signal, CrashInAKernelIsReportedAndStillKillsTheProcess) {
  EXPECT_THAT(run_on_cpu(crash_in_a_kernel), AllOf(BlamesScatter(), ExitsWith(128 + SIGSEGV)));
}

TEST(Signal, HandlerInstalledBeforeTheFirstLaunchRunsAfterTheReport) {
  const Result result = run_on_cpu([](Session& cl) {
    std::signal(SIGSEGV, [](int) { _exit(kHandlerStatus); });
    crash_in_a_kernel(cl);
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), ExitsWith(kHandlerStatus)));
}

TEST(Signal, HandlerGetsTheFaultsDetails) {
  const Result result = run_on_cpu([](Session& cl) {
    struct sigaction action = {};
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t* info, void* context) {
      _exit(info->si_signo == SIGSEGV && info->si_code > 0 && context ? kHandlerStatus : kWrongResult);
    };
    sigaction(SIGSEGV, &action, nullptr);
    crash_in_a_kernel(cl);
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), ExitsWith(kHandlerStatus)));
}

TEST(Signal, HostCrashWhileAKernelRunsIsNotBlamedOnIt) {
  const Result result = run_on_cpu([](Session& cl) {
    start_endless_kernel(cl);
    crash_on_the_host();
  });
  EXPECT_THAT(result, AllOf(HasFindings(0), ExitsWith(128 + SIGSEGV)));
}

TEST(Signal, CrashInAHostThreadThatNeverUsedOpenClIsNotBlamedOnAKernel) {
  const Result result = run_on_cpu([](Session& cl) {
    start_endless_kernel(cl);
    std::thread(crash_on_the_host).join();
  });
  EXPECT_THAT(result, AllOf(HasFindings(0), ExitsWith(128 + SIGSEGV)));
}

TEST(Signal, CrashInAnEventCallbackIsNotBlamedOnAKernel) {
  const Result result = run_on_cpu([](Session& cl) {
    cl_event user_event = cl.user_event();
    cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
    cl_event first = cl.launch_with_event(increment, {.after = user_event});
    cl.launch(increment);
    must(clSetEventCallback(first, CL_COMPLETE, [](cl_event, cl_int, void*) { crash_on_the_host(); }, nullptr));
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    while (true) pause();
  });
  EXPECT_THAT(result, AllOf(HasFindings(0), ExitsWith(128 + SIGSEGV)));
}

TEST(Signal, ProgramThatRecoversFromItsOwnFaultsGoesOn) {
  const Result result = run([](Session& cl) {
    static sigjmp_buf recovery;
    cl_mem buffer = cl.ints(1);
    cl_kernel increment = with(cl.kernel("increment"), buffer);
    std::signal(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    for (static int round = 0; round < 3; ++round) {
      cl.launch(increment);
      cl.finish();
      if (sigsetjmp(recovery, 1) == 0) crash_on_the_host();
    }
    require(cl.read(buffer, 1) == std::vector{3});
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
