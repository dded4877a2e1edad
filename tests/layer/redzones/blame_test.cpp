#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::AnyOf;

// More than the warm-up, in which the layer scans after each launch.
constexpr int kManyLaunches = 300;
constexpr cl_long kInside = 99;
constexpr cl_long kOutside = 100;

using Blame = FastOnEachDevice;
INSTANTIATE_TEST_SUITE_P(, Blame, each_device(), device_name);

TEST_P(Blame, FallsOnTheMiddleOneOfThreeKernelsThatWriteABuffer) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl.launch(with(cl.kernel("fill"), buffer, 1), {.global = 100});
    cl.launch(with(cl.kernel("poke"), buffer, kOutside));
    cl.launch(with(cl.kernel("prod"), buffer, kInside));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"launch", 2}}));
}

TEST_P(Blame, FallsOnTheOneBadLaunchOfAKernel) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_kernel poke = cl.kernel("poke");
    for (int launch = 1; launch <= 50; ++launch) cl.launch(with(poke, buffer, launch == 23 ? kOutside : kInside));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"launch", 23}}));
}

TEST_P(Blame, SparesALaterReaderOfTheBuffer) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl.launch(with(cl.kernel("poke"), buffer, kOutside));
    cl.launch(with(cl.kernel("copy"), buffer, cl.ints(100)), {.global = 100});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}}));
}

TEST_P(Blame, FollowsEventsAcrossQueues) {
  for (const bool first_is_guilty : {true, false}) {
    const Result result = run([=](Session& cl) {
      cl_mem buffer = cl.ints(100);
      cl_command_queue other = cl.new_queue();
      cl_event first = cl.launch_with_event(with(cl.kernel("poke"), buffer, first_is_guilty ? kOutside : kInside));
      must(clFlush(cl.queue));
      cl.launch(with(cl.kernel("prod"), buffer, first_is_guilty ? kInside : kOutside),
                {.queue = other, .after = first});
      must(clFinish(other));
    });
    EXPECT_THAT(result, HasOnlyError({{"kernel", first_is_guilty ? "poke" : "prod"}}));
  }
}

TEST_P(Blame, FollowsEventsOnAnOutOfOrderQueue) {
  for (const bool first_is_guilty : {true, false}) {
    const Result result = run([=](Session& cl) {
      cl_mem buffer = cl.ints(100);
      cl_command_queue queue = cl.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
      cl_event first =
          cl.launch_with_event(with(cl.kernel("poke"), buffer, first_is_guilty ? kOutside : kInside), {.queue = queue});
      cl.launch(with(cl.kernel("prod"), buffer, first_is_guilty ? kInside : kOutside),
                {.queue = queue, .after = first});
      must(clFinish(queue));
    });
    EXPECT_THAT(result, HasOnlyError({{"kernel", first_is_guilty ? "poke" : "prod"}}));
  }
}

TEST_P(Blame, FollowsTheOrderOfExecutionAndNotOfEnqueueing) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_event user_event = cl.user_event();
    cl_command_queue other = cl.new_queue();
    cl.launch(with(cl.kernel("poke"), buffer, kOutside), {.after = user_event});
    cl.launch(with(cl.kernel("prod"), buffer, kInside), {.queue = other});
    must(clFinish(other));
    must(clSetUserEventStatus(user_event, CL_COMPLETE));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"launch", 1}}));
}

TEST_P(Blame, NamesNoLaunchWhenSeveralLateOnesCouldBeGuilty) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_kernel poke = cl.kernel("poke");
    for (int launch = 1; launch <= kManyLaunches; ++launch) {
      cl.launch(with(poke, buffer, launch == kManyLaunches - 10 ? kOutside : kInside));
    }
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"offset", 400}}));
  EXPECT_THAT(result, AnyOf(HasFinding({{"launch", kAbsent}}), HasFinding({{"launch", kManyLaunches - 10}})));
}

TEST_P(Blame, NamesALateLaunchThatIsAloneBetweenTwoWaits) {
  const Result result = run([](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_kernel poke = with(cl.kernel("poke"), buffer, kInside);
    for (int launch = 1; launch <= kManyLaunches; ++launch) cl.launch(poke);
    cl.finish();
    cl.launch(with(poke, buffer, kOutside));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"launch", kManyLaunches + 1}}));
}

TEST_P(Blame, StaysExactWhenTwoKernelsAlternateForLong) {
  const auto alternating = [](cl_long late_index) {
    return [=](Session& cl) {
      cl_mem buffer = cl.ints(100);
      cl_kernel poke = cl.kernel("poke");
      cl_kernel prod = with(cl.kernel("prod"), buffer, kInside);
      for (int round = 1; round <= kManyLaunches; ++round) {
        cl.launch(with(poke, buffer, round == kManyLaunches - 10 ? late_index : kInside));
        cl.launch(prod);
      }
      cl.finish();
    };
  };
  EXPECT_THAT(run(alternating(kOutside)), HasOnlyError({{"kernel", "poke"}}));
  EXPECT_THAT(run(alternating(kInside)), IsClean());
}

TEST_P(Blame, ReachesABufferThatALateLaunchSwappedOut) {
  const Result result = run([](Session& cl) {
    cl_mem usual = cl.ints(200);
    cl_kernel poke = with(cl.kernel("poke"), usual, kOutside);
    for (int launch = 1; launch <= kManyLaunches; ++launch) cl.launch(poke);
    cl.launch(with(poke, cl.ints(100)));
    cl.launch(with(poke, usual));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"buffer_size", 400}}));
}

}  // namespace
}  // namespace clsan::testing
