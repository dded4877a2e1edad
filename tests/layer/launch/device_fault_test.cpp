#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Not;

/// The mock kills the device at this launch of `scatter`. Real devices die of its wild write.
Conditions dying(Device device, int launch = 1) {
  return {.device = device,
          .mode = Mode::fast,
          .environment = {{"MOCK_FAULT_KERNEL", "scatter"}, {"MOCK_FAULT_LAUNCH", std::to_string(launch)}}};
}

struct Pipeline {
  cl_mem buffer;
  cl_event last;
};

Pipeline enqueue_three_kernels(Session& cl, bool wild = true) {
  cl_mem buffer = cl.ints(1234);
  cl.launch(with(cl.kernel("fill"), buffer, 1), {.global = 1234});
  cl.launch(with(cl.kernel("scatter"), buffer, int{wild}, 31337, 2.5F), {.global = 768});
  return {buffer, cl.launch_with_event(with(cl.kernel("increment"), buffer), {.global = 1234})};
}

void finish_three_kernels(Session& cl) {
  enqueue_three_kernels(cl);
  show("status", clFinish(cl.queue));
}

ResultMatcher BlamesScatter(int launch = 2) {
  return HasOnlyError({{"kind", "device-fault"}, {"kernel", "scatter"}, {"launch", launch}});
}

TEST(DeviceFault, AnyDriverNamesTheGuiltyKernelAndItsArguments) {
  const Result result = run({.mode = Mode::fast}, finish_three_kernels);
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}, {"launch", 2}}));
  EXPECT_THAT(result, Logs({"768", "cells", "4936", "tag", "31337", "weight", "2.5"}));
}

TEST(DeviceFault, PipelineThatStaysInBoundsIsClean) {
  const auto tame = [](Session& cl) {
    enqueue_three_kernels(cl, false);
    cl.finish();
  };
  EXPECT_THAT(run({.mode = Mode::fast}, tame), IsClean());
}

TEST(DeviceFault, FailedFinishNamesTheLaunchItsSizeAndItsArguments) {
  const Result result = run(dying(Device::nvidia_mock), finish_three_kernels);
  EXPECT_THAT(result, AllOf(BlamesScatter(), Prints("status=-36\n")));
  EXPECT_THAT(result, Logs({"768", "cells", "4936", "tag", "31337", "weight", "2.5"}));
}

TEST(DeviceFault, FailedReadNamesTheKernel) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    int first = 0;
    show("status", clEnqueueReadBuffer(cl.queue, enqueue_three_kernels(cl).buffer, CL_TRUE, 0, sizeof first, &first, 0,
                                       nullptr, nullptr));
    show("findings", findings_so_far());
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), Prints("status=-5\nfindings=1\n")));
}

TEST(DeviceFault, FailedMapNamesTheKernel) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    cl_int status = CL_SUCCESS;
    clEnqueueMapBuffer(cl.queue, enqueue_three_kernels(cl).buffer, CL_TRUE, CL_MAP_READ, 0, 4, 0, nullptr, nullptr,
                       &status);
    show("status", status);
    show("findings", findings_so_far());
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), Prints("status=-5\nfindings=1\n")));
}

TEST(DeviceFault, FailedWaitForEventsNamesTheKernel) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    const Pipeline pipeline = enqueue_three_kernels(cl);
    show("status", clWaitForEvents(1, &pipeline.last));
    show("findings", findings_so_far());
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), Prints("status=-9999\nfindings=1\n")));
}

TEST(DeviceFault, PollingAnEventNamesTheKernel) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    cl_event last = enqueue_three_kernels(cl).last;
    must(clFlush(cl.queue));
    cl_int status = CL_QUEUED;
    while (status > CL_COMPLETE) status = ask<cl_int>(clGetEventInfo, last, CL_EVENT_COMMAND_EXECUTION_STATUS);
    show("status", status);
  });
  EXPECT_THAT(result, AllOf(BlamesScatter(), Prints("status=-9999\n")));
}

TEST(DeviceFault, WaitOnAnIdleQueueNamesTheKernelOfTheBusyOne) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    cl_command_queue idle = cl.new_queue();
    enqueue_three_kernels(cl);
    require(clFinish(idle) != CL_SUCCESS);
  });
  EXPECT_THAT(result, BlamesScatter());
}

TEST(DeviceFault, IsReportedOnceHoweverManyWaitsFail) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    const Pipeline pipeline = enqueue_three_kernels(cl);
    require(clFinish(cl.queue) != CL_SUCCESS);
    require(clWaitForEvents(1, &pipeline.last) != CL_SUCCESS);
    cl.try_launch(with(cl.kernel("poke"), pipeline.buffer, cl_long{0}));
    require(clFinish(cl.queue) != CL_SUCCESS);
  });
  EXPECT_THAT(result, BlamesScatter());
}

Program repeating_scatter(int launches) {
  return [=](Session& cl) {
    cl_mem buffer = cl.ints(64);
    cl_kernel scatter = cl.kernel("scatter");
    for (int launch = 1; launch <= launches; ++launch) cl.launch(with(scatter, buffer, 0, 70000 + launch, 1.0F));
    cl.launch(with(cl.kernel("increment"), buffer));
    require(clFinish(cl.queue) != CL_SUCCESS);
  };
}

TEST(DeviceFault, OneOfManyLaunchesOfAKernelIsNamedWithItsOwnScalars) {
  EXPECT_THAT(run(dying(Device::nvidia_mock, 23), repeating_scatter(50)), AllOf(BlamesScatter(23), Logs({"70023"})));
}

TEST(DeviceFault, LateLaunchNamesTheKernelAndNoWrongLaunch) {
  const Result result = run(dying(Device::nvidia_mock, 900), repeating_scatter(1000));
  EXPECT_THAT(result, HasOnlyError({{"kind", "device-fault"}, {"kernel", "scatter"}}));
  EXPECT_THAT(result, AnyOf(HasFinding({{"launch", kAbsent}}), HasFinding({{"launch", 900}})));
}

TEST(DeviceFault, OverflowByAnEarlierKernelIsStillReported) {
  const Result result = run(dying(Device::nvidia_mock), [](Session& cl) {
    cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100}));
    finish_three_kernels(cl);
  });
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "scatter"}, {"launch", 3}}));
  EXPECT_THAT(result, HasFinding({{"kind", "oob-write"}, {"kernel", "poke"}, {"offset", 400}}));
}

TEST(DeviceFault, WithNoProgressMarksTheSuspectsAreListedAndNoneIsGuessed) {
  const Result result = run(dying(Device::generic_mock), finish_three_kernels);
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "device-fault"}}), Logs({"scatter"})));
  EXPECT_THAT(result, Not(AnyOf(HasFinding({{"kernel", "fill"}}), HasFinding({{"kernel", "increment"}}))));
}

TEST(DeviceFault, WithNoProgressMarksTheOnlyLaunchSinceAWaitIsNamed) {
  const Result result = run(dying(Device::generic_mock), [](Session& cl) {
    cl_mem buffer = cl.ints(64);
    cl.launch(with(cl.kernel("increment"), buffer));
    cl.finish();
    cl.launch(with(cl.kernel("scatter"), buffer, 1, 1, 1.0F));
    require(clFinish(cl.queue) != CL_SUCCESS);
  });
  EXPECT_THAT(result, BlamesScatter());
}

TEST(DeviceFault, FailedUserEventIsNoFault) {
  const auto cancelling = [](Session& cl) {
    cl_event user_event = cl.user_event();
    cl_event launch = cl.launch_with_event(with(cl.kernel("increment"), cl.ints(1)), {.after = user_event});
    must(clSetUserEventStatus(user_event, -1));
    require(clWaitForEvents(1, &launch) != CL_SUCCESS);
  };
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    EXPECT_THAT(run({.mode = mode}, cancelling), IsClean());
    EXPECT_THAT(run({.device = Device::nvidia_mock, .mode = mode}, cancelling), IsClean());
  }
}

TEST(DeviceFault, ReadThatAHealthyDeviceHasNoResourcesForIsNoFault) {
  const Result result =
      run({.device = Device::nvidia_mock, .mode = Mode::fast, .environment = {{"MOCK_FAIL_READ_RECT", "1"}}},
          [](Session& cl) {
            cl_mem buffer = cl.ints(1);
            cl_event user_event = cl.user_event();
            cl.launch(with(cl.kernel("increment"), buffer), {.after = user_event});
            const size_t origin[] = {0, 0, 0};
            const size_t region[] = {4, 1, 1};
            int value = 0;
            show("status", clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, origin, origin, region, 0, 0, 0, 0,
                                                   &value, 0, nullptr, nullptr));
            must(clSetUserEventStatus(user_event, CL_COMPLETE));
            cl.finish();
          });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("status=-5\n")));
}

TEST(DeviceFault, WaitWithBadParametersIsNoFault) {
  const Result result = run({.mode = Mode::fast}, [](Session& cl) {
    cl_mem buffer = enqueue_three_kernels(cl, false).buffer;
    require(clWaitForEvents(0, nullptr) == CL_INVALID_VALUE);
    require(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, 4, nullptr, 0, nullptr, nullptr) == CL_INVALID_VALUE);
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

}  // namespace
}  // namespace clsan::testing
