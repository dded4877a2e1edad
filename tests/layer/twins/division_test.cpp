#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// `d` is 0 in work-item 2 if the kernel is armed. Each work-item has 16 ints of its own at `out`.
std::string dividing_kernel(const std::string& body, const std::string& helpers = "") {
  return helpers +
         "kernel void k(int armed, global int* all) { int id = get_global_id(0), d = armed && id == 2 ? 0 : id + 1; "
         "global int* out = all + 16 * id;" +
         body + "}";
}

Result run_dividing(const std::string& source, int armed, const Conditions& conditions = {}) {
  return run(conditions, [&](Session& cl) {
    cl_mem all = cl.ints(64);
    cl.launch(with(cl.kernel("k", source.c_str()), armed, all), {4, 4});
    for (const int word : cl.read(all, 64)) std::printf("%d ", word);
  });
}

TEST(DivideByZero, IsFoundInEachFormAndLeavesOtherQuotientsAlone) {
  const std::string source = dividing_kernel(R"(
    out[0] = 60 / d;           //> divide-by-zero; severity=warning; work_item=[2,0,0]; count=1; column=14
    out[1] = 61 % (ulong)d;    //> divide-by-zero
    out[2] = 62, out[2] /= d * 2;  //> divide-by-zero
    uchar small = 63; small %= (uchar)d; out[3] = small;  //> divide-by-zero
    vstore4((int4)(64) / (int4)(1, 2, d, 4), 1, out);     //> divide-by-zero
    uchar3 bytes = (uchar3)(65) % (uchar)d; out[8] = bytes.z;  //> divide-by-zero
    ulong2 longs = 66; longs /= (ulong2)(d, 1); out[9] = longs.x;  //> divide-by-zero
    out[10] = share(67, d);
    int left = d + 1; while (left > 0) { left -= d ? d + 2 : 1; out[11] += 68 / left; }  //> divide-by-zero
    if (d >= 0) out[12] = 69 / d;  //> divide-by-zero
    if (!d) out[13] = id / 0;      //> divide-by-zero
    int late = 70 / d; if (id < 3) out[14] = late + late;  //> divide-by-zero; count=1
    out[15] = 71.0f / (d + 0.5f);
  )",
                                             "int share(int a, int b) { return a / b; }  //> divide-by-zero\n");
  const Result bare = run_dividing(source, 0, {.wrapping = Wrapping::bare});
  EXPECT_THAT(run_dividing(source, 0), AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run_dividing(source, 1, {.mode = mode}), AllOf(ExitsWith(0), FindsWhatIsMarkedIn(source)));
}

TEST(DivideByZero, QuotientThatIsDiscardedDrawsNoReport) {
  const std::string source = dividing_kernel(R"(
    int e = d, f = d, g = d;
    out[0] = select(60 / d + 1, 0, id == 2);
    int4 lanes = (int4)(1, d, 3, 4);
    vstore4(lanes != 0 ? 61 / lanes : 7, 1, out);
    int guarded = 62 / d; if (id != 2) out[1] = guarded;
    int unused = 63 % d;
    int4 padded = 64 / (int4)(1, 2, 3, d); out[2] = padded.x + padded.yz.y;
    int chosen = 65 / d; out[3] = select(chosen, 0, id == 2);
    out[8] = d ? 66 / d : 0;
    out[9] = 67 / e * (e != 0);
    int mended = 68 / f; if (f == 0) mended = 0; out[10] = mended;
    int shrunk = 69; shrunk /= g; out[11] = g > 0 ? shrunk : 0;
    enum { kNone = 0 }; const int size = kNone ? 8 / kNone : 1; int array[size]; out[12] = sizeof array;
  )");
  const Result bare = run_dividing(source, 1, {.wrapping = Wrapping::bare});
  EXPECT_THAT(run_dividing(source, 1), AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
}

TEST(DivideByZero, QuotientThatAnAssignmentReplacesDrawsNoReport) {
  const std::string source = dividing_kernel(R"(
    const bool is_empty = id == 2;
    int a, b = 0, c = 7, total = 0;
    a = 60 / d; if (is_empty) a = 0; out[0] = a;
    if (id > 0) b = 61 % d; b = select(b, 1, (int)is_empty); out[1] = b;
    c /= d; c += 62 / d; if (!is_empty) out[2] = c;
    int4 lanes = 63 / (int4)(1, d, 3, 4); if (is_empty) lanes.y = 0; vstore4(lanes, 1, out);
    for (int k = 0; k < 2; k++) { int fresh = 1; total += fresh; if (k == 0) fresh = 64 / d; }
    int looped = 65 / d; if (is_empty) looped = 0; for (int k = 0; k < id; k++) total += looped;
    struct { int mean; } s; s.mean = 66 / d; if (is_empty) s.mean = 0; out[3] = s.mean + total;
    out[8] = 67 / d;
    out[9] = 68 % d;
    if (is_empty) out[8] = out[9] = 0;
    all[16 * get_global_id(0) + 10] = 69 / d;
    if (id == 1) all[16 * get_global_id(0) + 10] = 1; else if (is_empty) all[16 * get_global_id(0) + 10] = 2;
  )");
  const Result bare = run_dividing(source, 1, {.wrapping = Wrapping::bare});
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run_dividing(source, 1, {.mode = mode}), AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
}

TEST(DivideByZero, QuotientThatIsUsedOrKeptDespiteAnAssignmentIsFound) {
  const std::string source = dividing_kernel(R"(
    int a, b, c = 0, sum = 0, at = 8;
    a = 60 / d; if (id == 1) a = 0; out[0] = a;               //> divide-by-zero; work_item=[2,0,0]; count=1
    b = 61 / d; if (b > 9) b = 9; b = 0; out[1] = b;          //> divide-by-zero
    for (int k = 0; k < 2; k++) { out[2] = c; c = 62 / d; }   //> divide-by-zero
    for (int k = 0; k < 2; k++) sum += 63 / (d + k); out[3] = sum;  //> divide-by-zero
    int4 lanes = 64 / (int4)(1, d, 3, 4); lanes.x = 0; vstore4(lanes, 1, out);  //> divide-by-zero
    int chained; out[13] = chained = 65 / d; chained = 0;     //> divide-by-zero
    out[at] = 66 / d; at++; out[at] = 0;                      //> divide-by-zero
    out[10] = 67 / d; if (id == 1) out[10] = 0;               //> divide-by-zero; work_item=[2,0,0]; count=1
    out[11] = 68 / d; out[12] = out[11]; out[11] = 0;         //> divide-by-zero
    int seen = 69 / d, *alias = &seen; out[14] = *alias; seen = 0;  //> divide-by-zero
    int lent, *loan = &lent; lent = 70 / d; a = *loan; lent = 0; out[14] += a;  //> divide-by-zero
    global int* p = out + 0 * (72 / d); if (id == 9) p = 0; *p += 1;  //> divide-by-zero
    out[15] = 71 / d; if (id == 2) return; out[15] = 0;       //> divide-by-zero
  )");
  const Result bare = run_dividing(source, 0, {.wrapping = Wrapping::bare});
  EXPECT_THAT(run_dividing(source, 0), AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
  EXPECT_THAT(run_dividing(source, 1), FindsWhatIsMarkedIn(source));
}

TEST(DivideByZero, ChecksAroundBarriersKeepTheResults) {
  const std::string source = dividing_kernel(R"(
    local int tile[4];
    int step = armed + 2, sum = 0;
    for (int round = 0; round < 8 / step; round += 2 / step + 1) {
      tile[id] = round + id;
      barrier(CLK_LOCAL_MEM_FENCE);
      sum += tile[(id + 1) % (step + 1)];
      if (6 / step > 1) barrier(CLK_LOCAL_MEM_FENCE);
      out[round] = sum + 0 * (9 / d);  //> divide-by-zero; work_item=[2,0,0]
    }
  )");
  const Result bare = run_dividing(source, 1, {.wrapping = Wrapping::bare});
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run_dividing(source, 1, {.mode = mode}), AllOf(FindsWhatIsMarkedIn(source), Prints(bare.out)));
}

TEST(DivideByZero, ZeroThatStandsForABadReadIsNotBlamed) {
  EXPECT_THAT(run_dividing(dividing_kernel("out[0] = 60 / all[64 + id];"), 0), HasOnlyError({{"kind", "oob-read"}}));
}

TEST(DivideByZero, LeanTwinFindsItBesideABadAccess) {
  const std::string source = dividing_kernel(R"(
    out[d ? 0 : 64] = 1;  //> oob-write
    out[1] = 60 / d;      //> divide-by-zero; work_item=[2,0,0]; launch=41
  )");
  const Result result = run_on_a_gpu([&](Session& cl) {
    launch_until_lean_and_once_more(cl, with(cl.kernel("k", source.c_str()), 0, cl.ints(64)), {4, 4});
  });
  EXPECT_THAT(result, AllOf(FindsWhatIsMarkedIn(source), Logs({"ran a lean twin"})));
}

Result run_large_division(const std::string& value, int n, const Conditions& conditions = {}) {
  const std::string source =
      "kernel void k(global int* p, int n) { int i = get_global_id(0); if (i < 4) " + value + "; }";
  return run(conditions, [&](Session& cl) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(4), n), {size_t{1} << 20});
    cl.finish();
  });
}

TEST(DivideByZero, LaunchThatIsSafeOtherwiseStillGetsItsTwin) {
  for (const char* value : {"p[i] = 9 / p[i]", "p[i] %= i - n", "{ switch (n) default: n = 9 / (n - 3); p[i] = n; }"})
    EXPECT_THAT(run_large_division(value, 3), HasOnlyWarning({{"kind", "divide-by-zero"}})) << value;
}

TEST(DivideByZero, LaunchWhoseDivisorsAreProvenNeedsNoTwin) {
  const Conditions no_twins{.device = Device::nvidia_mock, .environment = {{"MOCK_FAIL_BUILD", "clsan_log"}}};
  const char* value = "p[i] = i / n + i % (n - i + 1) + 9 / max(p[i], 1) + i / get_local_size(0)";
  EXPECT_THAT(run_large_division(value, 3, no_twins), HasSummary({{"launches_instrumented", 1}}));
  EXPECT_THAT(run_large_division("p[i] = i / n", 0, no_twins), HasSummary({{"launches_instrumented", 0}}));
}

}  // namespace
}  // namespace clsan::testing
