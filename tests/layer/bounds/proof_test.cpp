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

TEST_P(Proof, EndsWithALimitThatChangesAfterValuesThatDoNotMatter) {
  const Result result = run({.mode = GetParam()}, [](Session& cl) {
    cl_kernel stamp = cl.kernel("stamp",
                                "kernel void stamp(global int* out, int time, int n) {"
                                "  if (get_global_id(0) < n) out[get_global_id(0)] = time; }");
    const std::array buffers{cl.ints(100), cl.ints(100)};
    for (int time = 0; time <= kPastWarmUp; ++time)
      cl.launch(with(stamp, buffers.at(time % 2), time, time < kPastWarmUp ? 100 : 101), {.global = 128});
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "oob-write"}, {"offset", 400}}));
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

/// No twin can be built, so a launch counts as instrumented only if it is proven. `p` and `q` have `n` elements.
void expect_proven(bool expected, const std::vector<std::string>& bodies) {
  for (const std::string& body : bodies) {
    const std::string source =
        "int find(global int* q, int n) { for (int k = 0; k < n; k++) if (q[k]) return n; return 0; }\n"
        "void put(global int* p, uint n) { for (uint k = 0; k < n; k++) p[k] = 0; }\n"
        "kernel void k(global int* p, global int* q, int n) { int id = get_global_id(0);" +
        body + "}";
    const Result result =
        run({.device = Device::nvidia_mock, .mode = Mode::precise, .environment = {{"MOCK_FAIL_BUILD", "clsan_log"}}},
            [=](Session& cl) {
              cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(256), cl.ints(256), 256), {.global = kLarge});
              cl.finish();
            });
    EXPECT_THAT(result, HasSummary({{"launches_instrumented", expected ? 1 : 0}})) << body;
  }
}

TEST(LargeLaunch, IsProvenThroughLoopsAndBoundedData) {
  expect_proven(true, {
                          "for (long i = id; i < n; i += get_global_size(0)) p[i] = q[i];",
                          "if (id == 0) for (int y = 0; y < 16; y++) for (int x = 0; x < 16; x++) p[16 * y + x] = 0;",
                          "if (id == 0) put(p, n);",
                          "if (id < n) { int j = q[id]; if (j >= 0 && j < n) p[j] = p[q[id] & 255] + p[(uint)j % n]; }",
                          "if (id < n - 1) ((global int*)((global char*)p + n / 64))[id] = 0;",
                      });
}

// These are launched, so each fault lies behind `q[0] == 12345`, which is false.
TEST(LargeLaunch, IsNotProvenIfAnyIterationOrValueMayMiss) {
  std::vector<std::string> bodies{
      "for (int i = id; i <= n; i += get_global_size(0)) p[i] = 0;",
      "for (int i = id - 1; i < n; i++) p[i] = 0;",
      "for (int i = 0; i < n; i += 0x7FFFFFFF) p[i] = 0;",
      "for (int i = 0; i < n; i += q[1]) p[i] = 0;",
      "for (int i = 0; i < n; i++) { p[i] = 0; i -= q[1]; }",
      "int i = 0; do p[i] = 0; while (i++ < n);",
      "int i = 0; while (q[1]) { i = n; break; } p[i] = 0;",
      "for (int i = 0; i < n; i++) { if (q[i]) continue; p[i + 1] = 0; }",
      "for (int i = 0; i < n; p[i] = 0) i++;",
      "for (int i = 0; i < n; i++) *++p = 0;",
      "put(p, n + 1);",
      "if (find(q, n) < n) p[find(q, n)] = 0;",
      "if ((uint)q[1] < n) p[q[2]] = 0;",
      "p[q[1] % n] = 0;",
      "p[(uchar)as_float(q[1])] = 0;",
      "*(global int*)((global char*)p + n / 128) = 0;",
      "*(global long*)(p + 1) = 0;",
  };
  for (std::string& body : bodies) body.insert(0, "if (q[0] != 12345) return; ");
  expect_proven(false, bodies);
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
