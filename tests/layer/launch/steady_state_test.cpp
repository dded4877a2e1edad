// Long loops of short kernels: what clsan adds to them, and whom it blames without a scan for each launch.

#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <regex>
#include <thread>

#include "harness/counting_layer.h"
#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

// No proof covers these. `stray` leaves `cells` in the steps from `from` to before `to`, with no change of arguments.
constexpr const char* kSource = R"(
  kernel void tick(global int* cells, global int* state) { cells[state[1]] = ++state[0]; }
  kernel void stray(global int* cells, global const int* state, int from, int to) {
    cells[state[0] >= from && state[0] < to ? 100 : state[1]] = 0;
  }
  kernel void tidy(global int* cells, global const int* state) { cells[state[1]] = 0; }
  kernel void apart(global int* own, global const int* state) { own[state[1]] = 0; }
  kernel void indirect(global int* cells, global const int* state) { *(global int*)((ulong)cells + state[1]) = 0; }
  kernel void proven(global int* own) { own[0] = 0; })";
constexpr int kKernels = 6;
constexpr int kNever = -1;

enum class Wait : std::uint8_t { never, finish, read, event, other_queue };

class Simulation {
 public:
  explicit Simulation(Session& cl, int from = kNever, int to = kNever)
      : cl_(cl), program_(cl.program(kSource)), cells_(cl.ints(100)), state_(cl.ints(2)) {
    kernels_ = {with(kernel("tick"), cells_, state_),         with(kernel("stray"), cells_, state_, from, to),
                with(kernel("tidy"), cells_, state_),         with(kernel("apart"), cl.ints(1), state_),
                with(kernel("indirect"), cl.ints(1), state_), with(kernel("proven"), cl.ints(1))};
  }

  void run(int steps, Wait wait) {
    if (wait == Wait::other_queue && !other_) other_ = cl_.new_queue();
    for (int step = 0; step < steps; ++step) {
      cl_event last = nullptr;
      const bool needs_event = wait == Wait::event || wait == Wait::other_queue;
      for (cl_kernel each : kernels_)
        cl_.try_launch(each, {}, needs_event && each == kernels_.back() ? &last : nullptr);
      const cl_int status = wait_for(wait, last);
      if (last) must(clReleaseEvent(last));
      if (status != CL_SUCCESS) return;
    }
  }

  /// Each launch of `apart` writes a buffer of its own, which is released at once.
  void run_with_temporaries(int steps) {
    for (int step = 0; step < steps; ++step) {
      cl_mem temporary = cl_.buffer(400);
      cl_.launch(with(kernels_[3], temporary));
      cl_.release(temporary);
    }
  }

  /// From now on, the kernels write this element.
  void aim_at(int element) {
    must(clEnqueueWriteBuffer(cl_.queue, state_, CL_TRUE, sizeof element, sizeof element, &element, 0, nullptr,
                              nullptr));
  }

 private:
  cl_kernel kernel(const char* name) { return cl_.own(make(clCreateKernel, program_, name), clReleaseKernel); }

  cl_int wait_for(Wait wait, cl_event last) {
    int value = 0;
    switch (wait) {
      case Wait::never:
        return CL_SUCCESS;
      case Wait::finish:
        return clFinish(cl_.queue);
      case Wait::read:
        return clEnqueueReadBuffer(cl_.queue, state_, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
      case Wait::event:
        return clWaitForEvents(1, &last);
      case Wait::other_queue:
        must(clFlush(cl_.queue));
        must(clEnqueueBarrierWithWaitList(other_, 1, &last, nullptr));
        return clFinish(other_);
    }
    return CL_INVALID_VALUE;
  }

  Session& cl_;
  cl_program program_;
  cl_mem cells_;
  cl_mem state_;
  std::vector<cl_kernel> kernels_;
  cl_command_queue other_ = nullptr;
};

constexpr int kSettlingSteps = 300;

class SteadyCost : public OnEachDevice {
 protected:
  /// How many more commands reach the driver when the loop has `steps` more steps.
  static int commands_for(Mode mode, int steps, const std::function<void(Simulation&, int)>& loop,
                          bool counts_markers = true) {
    const auto count = [&](int all_steps) {
      const Result result = run(above_counting_layer({.mode = mode}), [&](Session& cl) {
        Simulation simulation{cl};
        loop(simulation, all_steps);
        cl.finish();
      });
      EXPECT_THAT(result, IsClean());
      const auto counted = [&](const std::string& what) {
        std::smatch match;
        return std::regex_search(result.err, match, std::regex{"(\\d+) " + what}) ? std::stoi(match[1]) : 0;
      };
      return counted("commands") - (counts_markers ? 0 : counted("markers"));
    };
    const int settled = count(kSettlingSteps);
    return count(kSettlingSteps + steps) - settled;
  }
};
INSTANTIATE_TEST_SUITE_P(, SteadyCost, ::testing::Values(Device::any, Device::nvidia_mock), device_name);

constexpr int kSteps = 1024;

TEST_P(SteadyCost, LoopWithoutWaitsGetsUnderOneCommandInAHundred) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const int commands = commands_for(mode, kSteps, [](Simulation& each, int steps) { each.run(steps, Wait::never); });
    EXPECT_GE(commands, kSteps * kKernels);
    EXPECT_LT(commands, kSteps * kKernels * 101 / 100);
  }
}

// The margin is for a slow machine, as a wait scans ten times a second.
TEST_P(SteadyCost, WaitInEachStepSeldomScans) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    for (const Wait wait : {Wait::finish, Wait::read, Wait::event, Wait::other_queue}) {
      const int own = kSteps * (kKernels + (wait == Wait::read ? 1 : 0));
      const int commands = commands_for(mode, kSteps, [=](Simulation& each, int steps) { each.run(steps, wait); });
      EXPECT_LT(std::abs(commands - own), kSteps / 4) << static_cast<int>(wait);
    }
  }
}

// How many markers the pool of parents adds depends on the pace of the device.
TEST_P(SteadyCost, TemporariesShareTheirLastScan) {
  const int commands =
      commands_for(Mode::fast, kSteps, [](Simulation& each, int steps) { each.run_with_temporaries(steps); }, false);
  EXPECT_LT(std::abs(commands - kSteps), kSteps / 4);
}

class SteadyBlame : public FastOnEachDevice {
 protected:
  static Result straying(int from, int to, Wait wait, const Conditions& conditions = {}) {
    return run(conditions, [=](Session& cl) {
      Simulation{cl, from, to}.run(kSteps, wait);
      cl.finish();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, SteadyBlame, each_device(), device_name);

ResultMatcher NamesTheWritersOfTheBuffer() {
  return AllOf(HasFinding({{"kind", "oob-write"},
                           {"kernel", kAbsent},
                           {"offset", 400},
                           {"message", Mentions({"tick, stray or tidy"})}}),
               Not(Logs({"apart"})));
}

TEST_P(SteadyBlame, OverflowThatHappensOnceIsAmongTheWritersOfItsBuffer) {
  for (const Wait wait : {Wait::never, Wait::finish, Wait::event})
    EXPECT_THAT(straying(700, 701, wait), AllOf(HasFindings(1), NamesTheWritersOfTheBuffer()));
}

TEST_P(SteadyBlame, OverflowThatRecursIsBlamedOnItsKernel) {
  const Result result = straying(520, 700, Wait::finish);
  EXPECT_THAT(result, AllOf(HasFindings(2), NamesTheWritersOfTheBuffer(),
                            HasFinding({{"kernel", "stray"}, {"arg_name", "cells"}, {"offset", 400}})));
}

TEST_P(SteadyBlame, OverflowThatRecursIsBlamedOnItsKernelHoweverFarAheadTheHostIs) {
  const Result result = run([](Session& cl) {
    Simulation simulation{cl, 600, 900};
    simulation.run(1, Wait::finish);
    cl_event start = cl.user_event();
    must(clEnqueueBarrierWithWaitList(cl.queue, 1, &start, nullptr));
    simulation.run(kSteps, Wait::never);
    must(clSetUserEventStatus(start, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "stray"}, {"arg_name", "cells"}, {"offset", 400}}));
}

TEST_P(SteadyBlame, KnownCulpritDrawsNoSecondReport) {
  EXPECT_THAT(straying(1, kSteps, Wait::finish), HasOnlyError({{"kernel", "stray"}, {"launch", 2}}));
}

TEST_P(SteadyBlame, SuppressionOfTheKernelCoversALateOverflow) {
  // A replay ends without unwinding, and would leave its folder behind.
  if (is_replay()) straying(700, 701, Wait::finish);
  const TempFolder folder;
  write_file(folder / "known.supp", "kernel=stray\n");
  EXPECT_THAT(straying(700, 701, Wait::finish, {.options = {"suppressions=" + (folder / "known.supp").string()}}),
              HasSummary({{"errors", 0}, {"suppressed", 1}}));
}

TEST_P(SteadyBlame, OverflowInTheLastStepIsFoundAtExit) {
  const Result result = run({.options = {"leaks=0"}}, [](Session& cl) {
    Simulation{cl, 400, 401}.run(400, Wait::finish);
    std::exit(0);
  });
  EXPECT_THAT(result, NamesTheWritersOfTheBuffer());
}

TEST_P(SteadyBlame, FirstWaitAfterALongLoopDeliversTheReport) {
  const Result result = run([](Session& cl) {
    Simulation{cl, 400, 401}.run(400, Wait::never);
    cl.finish();
    show("findings", findings_so_far());
  });
  EXPECT_THAT(result, Prints("findings=1\n"));
}

TEST_P(SteadyBlame, ReleasedTemporaryIsStillScanned) {
  const Result result = run([](Session& cl) {
    Simulation simulation{cl};
    simulation.run_with_temporaries(400);
    simulation.aim_at(100);
    simulation.run_with_temporaries(1);
    simulation.aim_at(0);
    simulation.run_with_temporaries(100);
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "apart"}, {"launch", 401}, {"offset", 400}}));
}

// Stand-ins that waited for a shared scan would pile up.
TEST_P(SteadyBlame, LaunchWithAStandInHasItsOwnScan) {
  const Result result = run([](Session& cl) {
    Simulation{cl}.run(50, Wait::never);
    cl_mem part = cl.sub_buffer(cl.ints(200), 0, 400);
    cl_mem state = cl.ints(2);
    cl_kernel tick = with(cl.kernel("tick", kSource), part, state);
    cl_kernel stray = with(cl.kernel("stray", kSource), part, state, 50, 51);
    for (int step = 0; step < 60; ++step) {
      cl.launch(tick);
      cl.launch(stray);
    }
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "stray"}, {"launch", 400}, {"offset", 400}}));
}

TEST_P(SteadyBlame, DestructorCallbackDoesNotWaitForASharedScan) {
  const Result result = run([](Session& cl) {
    static std::atomic<bool> has_ended = false;
    cl_kernel apart = with(cl.kernel("apart", kSource), cl.ints(1), cl.ints(2));
    for (int launch = 0; launch < 400; ++launch) {
      cl.launch(apart);
      cl.finish();
    }
    cl_mem temporary = cl.ints(1);
    must(clSetMemObjectDestructorCallback(temporary, [](cl_mem, void*) { has_ended = true; }, nullptr));
    for (cl_mem buffer : {cl.ints(1), temporary, cl.ints(1)}) cl.launch(with(apart, buffer));
    cl.release(temporary);
    cl.finish();
    alarm(20);
    while (!has_ended) std::this_thread::yield();
  });
  EXPECT_THAT(result, IsClean());
}

TEST_P(SteadyBlame, OneScanTellsManyBuffersApart) {
  const Result result = run([](Session& cl) {
    cl_kernel poke = cl.kernel("poke");
    cl_mem at = cl.ints(2);
    cl_kernel apart = cl.kernel("apart", kSource);
    cl.launch(with(poke, at, cl_long{0}));
    const int element = 100;
    must(clEnqueueWriteBuffer(cl.queue, at, CL_TRUE, sizeof element, sizeof element, &element, 0, nullptr, nullptr));
    for (size_t launch = 2; launch <= 340; ++launch)
      cl.launch(with(apart, cl.ints(launch == 333 ? 100 : 101 + launch), at));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "apart"}, {"launch", 333}, {"buffer_size", 400}}));
}

TEST_P(SteadyBlame, WriterInAnotherQueueIsNeverOverlooked) {
  const Result result = run([](Session& cl) {
    cl_command_queue other = cl.new_queue();
    cl_mem cells = cl.ints(100);
    cl_mem state = cl.ints(2);
    cl_kernel tick = with(cl.kernel("tick", kSource), cells, state);
    cl_kernel stray = with(cl.kernel("stray", kSource), cells, state, 700, 701);
    for (int step = 0; step < 800; ++step) {
      cl_event ticked = cl.launch_with_event(tick);
      must(clFlush(cl.queue));
      cl_event strayed = cl.launch_with_event(stray, {.queue = other, .after = ticked});
      must(clFlush(other));
      must(clEnqueueBarrierWithWaitList(cl.queue, 1, &strayed, nullptr));
      cl.finish();
    }
  });
  EXPECT_THAT(result, AllOf(HasFindings(1), Logs({"stray"}), Not(HasFinding({{"kernel", "tick"}}))));
}

TEST_P(SteadyBlame, TwinsFaultIsReportedByTheEndOfEachKindOfWait) {
  for (const Wait wait : {Wait::finish, Wait::read, Wait::event, Wait::other_queue}) {
    const Result result = OnEachDevice::run({.mode = Mode::precise}, [=](Session& cl) {
      Simulation{cl, 400, 401}.run(400, wait);
      show("findings", findings_so_far());
    });
    EXPECT_THAT(result, AllOf(Prints("findings=1\n"), HasOnlyError({{"kernel", "stray"}, {"line", 4}})))
        << static_cast<int>(wait);
  }
}

TEST(SteadyLaunch, BufferThatIsReleasedLateIsRefusedAtTheNextLaunch) {
  const Result result = run({.mode = Mode::fast}, [](Session& cl) {
    cl_mem cells = cl.ints(1);
    cl_kernel fill = cl.kernel("fill");
    for (int step = 0; step < kSettlingSteps; ++step) cl.launch(with(fill, cells, 1));
    cl.finish();
    cl.release(cells);
    show("launch", cl.try_launch(fill));
    show("argument", set_argument(fill, 0, cells));
  });
  EXPECT_THAT(result, AllOf(Prints("launch=-38\nargument=-38\n"), HasFindings(2),
                            HasFinding({{"kind", "use-after-release"}, {"kernel", "fill"}})));
}

TEST(SteadyLaunch, ValueThatDiffersInOneByteReachesTheKernel) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      cl_mem out = cl.ints(1);
      cl_kernel sum = cl.kernel("sum", R"(
        typedef struct { uchar bytes[19]; } Bytes;
        kernel void sum(global int* out, Bytes given) {
          for (int i = 0; i < 19; ++i) *out += given.bytes[i];
        })");
      std::array<cl_uchar, 19> bytes{};
      for (cl_uchar& byte : bytes) {
        byte = 1;
        for (int repeat = 0; repeat < 2; ++repeat) cl.launch(with(sum, out, bytes));
      }
      show("sum", cl.read(out, 1)[0]);
    });
    EXPECT_THAT(result, AllOf(IsClean(), Prints("sum=380\n")));
  }
}

TEST(SteadyLaunch, ThatTheDriverRefusesIsNotCounted) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      cl_kernel tidy = with(cl.kernel("tidy", kSource), cl.ints(1), cl.ints(2));
      for (int step = 0; step < kSettlingSteps; ++step) cl.launch(tidy);
      cl_context other = cl.own(make(clCreateContext, nullptr, 1, &cl.device, nullptr, nullptr), clReleaseContext);
      cl_command_queue foreign = cl.own(make(clCreateCommandQueue, other, cl.device, 0), clReleaseCommandQueue);
      // Drivers differ in the error.
      require(cl.try_launch(tidy, {.queue = foreign}) != CL_SUCCESS);
      cl.launch(tidy);
      cl.finish();
    });
    EXPECT_THAT(result, AllOf(ExitsWith(0), HasSummary({{"launches", kSettlingSteps + 1}})));
  }
}

TEST(SteadyLaunch, IsStillComparedWithTheCommandsOfAnotherQueue) {
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    const Result result = run({.mode = mode}, [](Session& cl) {
      cl_command_queue other = cl.new_queue();
      cl_mem own = cl.ints(1);
      cl_kernel proven = with(cl.kernel("proven", kSource), own);
      for (int step = 0; step < kSettlingSteps; ++step) cl.launch(proven);
      cl.finish();
      cl.launch(proven);
      const int value = 1;
      must(clEnqueueWriteBuffer(other, own, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr));
      cl.finish();
    });
    EXPECT_THAT(result, AllOf(HasFindings(1), HasFinding({{"kind", "missing-dependency"}}), Logs({"launch 301"})));
  }
}

Result dying_late(const std::vector<std::string>& options = {}) {
  return run({.device = Device::nvidia_mock,
              .mode = Mode::fast,
              .options = options,
              .environment = {{"MOCK_FAULT_KERNEL", "stray"}, {"MOCK_FAULT_LAUNCH", "400"}}},
             [](Session& cl) { Simulation{cl}.run(kSteps, Wait::finish); });
}

constexpr int kFatalLaunch = 399 * kKernels + 2;

TEST(SteadyDeviceFault, IsAmongTheUnprovenLaunchesSinceTheLastWait) {
  const Result result = dying_late();
  EXPECT_THAT(result, HasOnlyError({{"kind", "device-fault"}, {"kernel", kAbsent}}));
  EXPECT_THAT(result, Logs({"Kernel stray in launch " + std::to_string(kFatalLaunch) + ".", "--halt-on-error"}));
  EXPECT_THAT(result, Not(Logs({"Kernel proven"})));
}

TEST(SteadyDeviceFault, ThatRecursUnderHaltOnErrorIsNamedAlone) {
  EXPECT_THAT(dying_late({"halt-on-error=1"}),
              HasFinding({{"kind", "device-fault"}, {"kernel", "stray"}, {"launch", kFatalLaunch}}));
}

TEST(SteadyDeviceFault, OnACpuIsNamedAlone) {
  const Result result = run({.device = Device::pocl, .mode = Mode::fast}, [](Session& cl) {
    cl_mem cells = cl.ints(100);
    cl_kernel fill = with(cl.kernel("poke"), cells, cl_long{0});
    cl_kernel scatter = cl.kernel("scatter");
    for (int step = 1; step <= 200; ++step) {
      cl.launch(fill);
      cl.launch(with(scatter, cells, int{step == 190}, step, 1.0F));
    }
    cl.finish();
  });
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}}));
}

}  // namespace
}  // namespace clsan::testing
