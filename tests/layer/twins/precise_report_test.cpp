// What precise mode says about a fault, and what the program sees meanwhile.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

const Conditions kPrecise{.mode = Mode::precise};

constexpr const char* kShift = R"(
  kernel void shift(global int* out, global const int* in, int by) {
    out[get_global_id(0)] = in[get_global_id(0) + by];
  })";

/// Work-items from 4096 - `by` on read past the end, in many groups.
Program shifting(int by, int launches = 1) {
  return [=](Session& cl) {
    cl_kernel shift = with(cl.kernel("shift", kShift), cl.ints(4096), cl.ints(4096), by);
    for (int i = 0; i < launches; ++i) cl.launch(shift, {.global = 4096, .local = 16});
    cl.finish();
  };
}

TEST(PreciseMarks, MissingWrongAndUnmarkedFindingsDoNotMatch) {
  const ResultMatcher marked = FindsWhatIsMarkedIn("\nx;  //> oob-read; offset=4; hint~end");
  const Record right{{"kind", "oob-read"}, {"line", "2"}, {"offset", "4"}, {"hint", "past the end"}};
  EXPECT_TRUE(marked.Matches({.findings = {right}}));
  EXPECT_FALSE(marked.Matches({}));
  EXPECT_FALSE(marked.Matches({.findings = {right, right}}));
  for (const auto& field : right) {
    Record wrong = right;
    wrong[field.first] = "44";
    EXPECT_FALSE(marked.Matches({.findings = {wrong}})) << field.first;
  }
}

class PreciseReport : public OnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, PreciseReport, each_device(), device_name);

TEST_P(PreciseReport, ManyBadAccessesAreOneReportThatIsTheSameInEachRun) {
  const Result first = run(kPrecise, shifting(3000));
  EXPECT_THAT(first, HasOnlyError({{"offset", 16384}, {"count", 3000}, {"work_item", "[1096,0,0]"}, {"line", 3}}));
  EXPECT_THAT(first, Logs({"out[get_global_id(0)] = in[get_global_id(0) + by];", "Work-item (1096,0,0) read",
                           "farthest was at byte 28380", "by (argument 2) = 3000", "buffer created at",
                           "kernel enqueued at", "1 of 1 launch instrumented"}));
  EXPECT_EQ(run(kPrecise, shifting(3000)).err, first.err);
  EXPECT_THAT(run(kPrecise, shifting(0)), AllOf(IsClean(), RanOnlyTwins()));
}

TEST_P(PreciseReport, RepeatedLaunchesAreCountedInTheSummary) {
  EXPECT_THAT(run(kPrecise, shifting(1, 5)),
              AllOf(HasOnlyError({{"launch", 1}, {"count", 1}}),
                    HasSummary({{"launches_instrumented", 5}, {"repeats", Mentions({R"("occurrences":5)"})}})));
}

TEST(PreciseHint, NamesTheCauseThatTheNumbersShow) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* rounded, global int* unscaled, global int* cells, int over) {
      const uint id = get_global_id(0);
      if (over || id < 60) rounded[id] = 1;  //> oob-write; count=4; hint~Make the last 4 work-items return early
      if (over || id < 16) unscaled[id] = 1;  //> oob-write; count=48; hint~Allocate 64 x 4 = 256 bytes
      if (id > 0) return;
      int own[4], x = cells[id - over];      //> oob-read; hint~An unsigned index went below zero
      x += cells[(int)(over * 3000000000L)];  //> oob-read; hint~what 3000000000 becomes in an int
      x += cells[-2 * over];                 //> oob-read; hint~negative, down to element -2
      for (int i = 0; i < 100 + over; i++) x += cells[i];  //> oob-read; hint~one past the end
      for (int i = 0; i < (over ? sizeof own : 4); i++) own[i] = x;  //> oob-write; count=12; hint~a sizeof
      cells[0] = own[3];
    })";
  expect_marked_findings(kSource, [](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", kSource), cl.ints(60), cl.ints(16), cl.ints(100), over), {.global = 64});
  });
}

TEST(PreciseEffect, BadAccessIsDroppedUnlessAskedFor) {
  static constexpr const char* kSource = R"(
    kernel void k(global int* part, global int* seen) {
      seen[0] = part[1];                     //> oob-read
      part[2] = 20;                          //> oob-write
      seen[1] = atomic_add(part + 3, 30);    //> oob-write
    })";
  const auto program = [](Session& cl) {
    std::vector<int> numbers{1, 2, 3, 4};
    cl_mem whole = cl.buffer(16, CL_MEM_COPY_HOST_PTR, numbers.data());
    cl_mem seen = cl.buffer(8, CL_MEM_COPY_HOST_PTR, numbers.data());
    cl.launch(with(cl.kernel("k", kSource), cl.sub_buffer(whole, 0, 4), seen));
    for (const int value : cl.read(seen, 2)) std::printf("%d ", value);
    for (const int value : cl.read(whole, 4)) std::printf("%d ", value);
  };
  EXPECT_THAT(run(kPrecise, program), AllOf(FindsWhatIsMarkedIn(kSource), Prints("0 0 1 2 3 4 ")));
  EXPECT_THAT(run({.mode = Mode::precise, .options = {"perform-bad-accesses=1"}}, program),
              AllOf(FindsWhatIsMarkedIn(kSource), Prints("2 4 1 2 20 34 ")));
}

TEST(PreciseEffect, PrintfSideEffectsAndRoundingAreUnchanged) {
  const auto program = [](Session& cl) {
    std::vector<float> numbers{1.0f / 3, 3.0f, -1.0f, 0.1f};
    cl_kernel kernel = cl.kernel("k", R"(
      int next(int* calls) { return (*calls)++; }
      kernel void k(global float* f) {
        int calls = 0, own[4] = {0}, *p = own;
        own[next(&calls)] += 5;
        own[next(&calls)]++;
        const int before = (*p++)--;
        const int chained = own[2] = own[3] = *p + before;
        if (calls > 2 && f[100] > 0) calls = 100;
        f[2] += f[0] * f[1];
        f[3] = f[0] * f[1] - 1;
        printf("%s in %s, line %d: %d %d %v4hld %x %x\n", "a \"text\"", __func__, __LINE__, calls, chained,
               vload4(0, own), as_uint(f[2]), as_uint(f[3]));
      })");
    cl.launch(with(kernel, cl.buffer(16, CL_MEM_COPY_HOST_PTR, numbers.data())));
    cl.finish();
  };
  const Result bare = run({.wrapping = Wrapping::bare}, program);
  EXPECT_THAT(bare.out, Mentions({"a \"text\" in k, line 12: 2 6 4,1,6,6"}));
  EXPECT_THAT(run(kPrecise, program), AllOf(IsClean(), RanOnlyTwins(), Prints(bare.out)));
}

}  // namespace
}  // namespace clsan::testing
