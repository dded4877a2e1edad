// While a cheaper twin is being built, the host is kept from queueing a whole loop with the deep one.

#include <atomic>
#include <filesystem>
#include <fstream>

#include "harness/harness.h"
#include "harness/marks.h"
#include "harness/slow_compiler.h"

namespace clsan::testing {
namespace {

// The first repeats itself, and so awaits a twin for trusted launches. The second awaits a lean deep twin.
constexpr const char* kKernels = R"(
  int churn(int value) {
    for (int turn = 0; turn < 1000000; turn++) value = value * value + turn;
    return value | 1;
  }
  kernel void repeats(global int* out, global const int* in) { out[0] = 7 / churn(in[0]); }
  kernel void scatters(global int* out, global const int* in) { out[in[0]] = churn(in[0]); })";
constexpr const char* kPoll = "kernel void poll(volatile global int* go) { while (!*go) {} }";
constexpr int kLaunches = 80;
constexpr int kLongestLead = 12;

bool has_finished(cl_event event) {
  return ask<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE;
}

class Lead : public ::testing::TestWithParam<const char*> {
 protected:
  /// The program gets the kernel, whose cheaper twin is not finished until it returns.
  static Result run_while_building(const std::function<void(Session&, cl_kernel)>& program, int earlier_twins = 1) {
    Conditions conditions = above_slow_compiler({{"HELD_TWIN", std::to_string(earlier_twins + 1)}});
    conditions.mode = Mode::deep;
    return run(conditions, [&](Session& cl) {
      program(cl, with(cl.kernel(GetParam(), kKernels), cl.ints(1), cl.ints(1)));
      std::ofstream{"go"}.flush();
      cl.finish();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, Lead, ::testing::Values("repeats", "scatters"), [](const auto& each) { return each.param; });

TEST_P(Lead, IsShort) {
  const Result result = run_while_building([](Session& cl, cl_kernel kernel) {
    for (int step = 0; step < kLaunches; ++step) cl.launch(kernel);
    cl_event earlier = cl.launch_with_event(kernel);
    for (int step = 0; step < kLongestLead; ++step) cl.launch(kernel);
    require(has_finished(earlier));
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

// A wait behind each of so many events would outlast the two minutes for which the build is held.
TEST_P(Lead, IsAsLongAsTheProgramNeedsBehindAUserEvent) {
  constexpr int kEvents = 30;
  const Result result = run_while_building([](Session& cl, cl_kernel kernel) {
    for (int step = 0; step < kLaunches; ++step) cl.launch(kernel);
    for (int round = 0; round < kEvents; ++round) {
      cl_event gate = cl.user_event();
      cl.launch(kernel, {.after = gate});
      for (int step = 0; step < kLongestLead; ++step) cl.launch(kernel);
      must(clSetUserEventStatus(gate, CL_COMPLETE));
      cl.finish();
    }
    require(!std::filesystem::exists("ended-2"));
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

// The mock's SVM is the host's own memory.
TEST_P(Lead, IsAsLongAsTheProgramNeedsBehindAKernelThatWaitsForTheHost) {
  const Result result = run_while_building(
      [](Session& cl, cl_kernel kernel) {
        auto* go = static_cast<int*>(cl.svm(sizeof(int)));
        must(clEnqueueSVMMemFill(cl.queue, go, "", 1, sizeof(int), 0, nullptr, nullptr));
        cl.finish();
        cl.launch(with(cl.kernel("poll", kPoll), Svm{go}));
        for (int step = 0; step < kLaunches; ++step) cl.launch(kernel);
        std::atomic_ref<int>(*go).store(1);
      },
      2);
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

}  // namespace
}  // namespace clsan::testing
