// Correct kernels with barriers that a whole group may skip. PoCL miscompiles their twins unless those have joins.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr const char* kPrelude = R"(
  #define SYNC barrier(CLK_LOCAL_MEM_FENCE)
  #define SUM tile[l] = value; SYNC; for (int k = get_local_size(0) / 2; k; k /= 2) { if (l < k) tile[l] += tile[l + k]; SYNC; } \
              value += tile[0]; SYNC
  #define IDS const int l = get_local_id(0), i = get_global_id(0)
  int mirror(local int* tile, int value, int n) { IDS; if (n == 3) return 1; tile[l] = value; SYNC; if (l == 2) return 5; return tile[3 - l]; }
  kernel void k(global int* g, int n) { local int tile[4]; IDS; int value = i + 1;
)";

Program running(const std::string& body) {
  return [source = kPrelude + body + "}"](Session& cl) {
    cl_kernel kernel = cl.kernel("k", source.c_str());
    for (int n = 0; n < 4; ++n) {
      cl_mem out = cl.ints(8);
      cl.launch(with(kernel, out, n), {.global = 8, .local = 4});
      for (const int value : cl.read(out, 8)) std::printf("%d ", value);
    }
  };
}

void expect_results(const std::string& body, const std::string& results) {
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run({.mode = mode}, running(body)), AllOf(IsClean(), RanOnlyTwins(), Prints(results)));
}

void expect_same_results(const std::string& body) {
  const Result bare = run({.wrapping = Wrapping::bare}, running(body));
  EXPECT_THAT(bare, ExitsWith(0));
  expect_results(body, bare.out);
}

TEST(BarrierFlow, GuardedStoreAfterAnEarlyReturn) {
  expect_same_results("if (get_group_id(0) >= n) return; SUM; if (l == 0) g[i] = value;");
}

TEST(BarrierFlow, LateReturnAfterAnEarlyOne) {
  expect_same_results("if (n == 0) return; SUM; if (i >= 7) return; g[i] = value;");
}

TEST(BarrierFlow, GuardedStoreAtTheEndOfABranch) {
  expect_same_results("if (get_group_id(0) < n) { SUM; if (l == 0) g[i] = value; } g[i] += 1;");
}

TEST(BarrierFlow, HelperThatReturnsEarlyAndLate) {
  // PoCL gets this one wrong even without clsan.
  expect_results("value = mirror(tile, value, n); if (l < 3) g[i] = value;",
                 "4 3 5 0 8 7 5 0 4 3 5 0 8 7 5 0 4 3 5 0 8 7 5 0 1 1 1 0 1 1 1 0 ");
}

TEST(BarrierFlow, LoopThatSomeSkipAfterANestedReturn) {
  expect_same_results(R"(
    if (n & 2) { if (n & 1) return; for (int j = 0; j < l; j++) value += g[i] + j; }
    SUM;
    if (l == 0) g[i] = value; else g[i] -= 2;)");
}

TEST(BarrierFlow, JumpIntoALaterBranch) {
  expect_same_results(R"(
    SUM;
    if (l == n) goto fail;
    g[i] = value;
    if (g[i] + l == 12) { fail: g[i] = -1; return; }
    g[i] += n;)");
}

TEST(BarrierFlow, BothSidesOfABranchEndInAnAccessBeforeALoopsBarrier) {
  expect_same_results(R"(
    for (int j = 0; j < n; j++) {
      if (l < j) tile[(l + j) % n] = g[i]; else g[i] = j;
      SYNC;
    })");
}

TEST(BarrierFlow, BothSidesOfABranchEndInAnAccessBeforeALoopsVote) {
  expect_same_results(R"(
    for (int j = 0; j < n; j++) {
      const int is_small = g[i] < 100;
      if (l < j) tile[(l + j) % n] = g[i]; else g[i] = j;
      if (is_small) SYNC;
    })");
}

TEST(BarrierFlow, TwoLoopsWithTheSameCondition) {
  expect_same_results(R"(
    for (int round = 0; round < (n & 3); round++) { SUM; }
    for (int round = 0; round < (n & 3); round++) { if (i >= n && g[i] < 9) g[i] += value; })");
}

TEST(BarrierFlow, UniformLoopInABranchAfterABarrier) {
  expect_same_results(R"(
    SUM;
    if (n > 1) {
      #pragma unroll 2
      for (int j = 0; j < n; j++) value = value * value % 97 + j;
      if (l == 0) g[i] = value;
    })");
}

}  // namespace
}  // namespace clsan::testing
