// Launches that the host proves safe run unchecked. The next launch, which differs by a hair, must not.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr int kPastWarmUp = 300;
constexpr size_t kLarge = size_t{1} << 20;
constexpr const char* kSource = R"(
  kernel void guarded(global int* out, int n) { int i = get_global_id(0); if (i < n) out[i] = n; }
  kernel void shifted(global int* out, uint by) { out[(uint)get_global_id(0) - by] = 0; })";

class Proof : public ::testing::TestWithParam<Mode> {
 protected:
  /// Runs `then` with a kernel and a buffer of 100 ints that many safe launches have used.
  static Result after_safe_launches(const std::function<void(Session&, cl_kernel, cl_mem)>& then) {
    return run({.mode = GetParam()}, [=](Session& cl) {
      cl_mem out = cl.ints(100);
      cl_kernel guarded = with(cl.kernel("guarded", kSource), out, 100);
      for (int i = 0; i < kPastWarmUp; ++i) cl.launch(guarded, {.global = 128});
      require(cl.read(out, 100)[99] == 100);
      then(cl, guarded, out);
      cl.finish();
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, Proof, ::testing::Values(Mode::fast, Mode::precise), mode_name);

TEST_P(Proof, EndsWithALargerLimit) {
  EXPECT_THAT(after_safe_launches([](Session& cl, cl_kernel guarded, cl_mem out) {
                cl.launch(with(guarded, out, 101), {.global = 128});
              }),
              HasOnlyError({{"kind", "oob-write"}, {"offset", 400}, {"launch", kPastWarmUp + 1}}));
}

TEST_P(Proof, EndsWithASmallerBuffer) {
  EXPECT_THAT(after_safe_launches([](Session& cl, cl_kernel guarded, cl_mem) {
                cl.launch(with(guarded, cl.ints(99)), {.global = 128});
              }),
              HasFinding({{"kind", "oob-write"}, {"offset", 396}}));
}

TEST_P(Proof, EndsWithALargerLaunch) {
  const Result result = after_safe_launches([](Session& cl, cl_kernel guarded, cl_mem out) {
    cl.launch(with(guarded, out, 1000), {.global = 100});
    cl.launch(guarded, {.global = 101});
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 400}, {"launch", kPastWarmUp + 2}}));
}

TEST_P(Proof, EndsWithAReadOnlyBuffer) {
  const Result result = after_safe_launches([](Session& cl, cl_kernel guarded, cl_mem) {
    cl.launch(with(guarded, cl.buffer(400, CL_MEM_READ_ONLY)), {.global = 128});
  });
  EXPECT_THAT(result, HasFinding({{"kind", "readonly-write"}}));
}

TEST(LargeLaunch, NeedsATwinOnlyIfItIsNotProven) {
  const auto launch = [](const char* source) {
    return run(
        {.device = Device::nvidia_mock, .mode = Mode::precise, .environment = {{"MOCK_FAIL_BUILD", "clsan_log"}}},
        [=](Session& cl) {
          cl.launch(with(cl.kernel("k", source), cl.ints(kLarge)), {.global = kLarge});
          cl.finish();
        });
  };
  EXPECT_THAT(launch("kernel void k(global int* p) { p[get_global_id(0)] = 0; }"),
              AllOf(IsClean(), HasSummary({{"launches_instrumented", 1}}), Not(HasNote())));
  EXPECT_THAT(launch("kernel void k(global int* p) { p[get_global_id(0) + p[0]] = 0; }"),
              AllOf(IsClean(), HasSummary({{"launches_instrumented", 0}}), HasNote()));
}

TEST(LargeLaunch, WhoseIndexWrapsIsNotProven) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl.launch(with(cl.kernel("shifted", kSource), cl.ints(kLarge), 1U), {.global = kLarge});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"kernel", "shifted"}}));
}

TEST(ProvenLaunches, AreNoSuspectsWhenTheDeviceDies) {
  const Conditions dying{.device = Device::nvidia_mock,
                         .mode = Mode::fast,
                         .environment = {{"MOCK_FAULT_KERNEL", "poke"}, {"MOCK_FAULT_LAUNCH", "301"}}};
  const Result result = run(dying, [](Session& cl) {
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(1), cl_long{0});
    cl_kernel increment = with(cl.kernel("increment"), cl.ints(1));
    for (int i = 0; i < kPastWarmUp; ++i) {
      cl.launch(increment);
      cl.launch(poke);
    }
    cl.launch(with(poke, cl.ints(1), cl_long{1}));
    cl.try_launch(increment);
    clFinish(cl.queue);
  });
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "poke"}, {"launch", 601}}));
}

}  // namespace
}  // namespace clsan::testing
