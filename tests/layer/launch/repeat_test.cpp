// Which launches and which buffers share a report.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

class Repeat : public ::testing::TestWithParam<Mode> {};
INSTANTIATE_TEST_SUITE_P(, Repeat, ::testing::Values(Mode::fast, Mode::precise, Mode::deep), mode_name);

TEST_P(Repeat, SecondShortBufferAtOneSiteIsNamedToo) {
  const Result result = run({.mode = GetParam()}, [](Session& cl) {
    cl_mem first = cl.ints(60);
    cl_mem second = cl.ints(40);
    cl_kernel fill = cl.kernel("fill");
    for (cl_mem buffer : {first, second, first}) cl.launch(with(fill, buffer, 0), {.global = 64});
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kind", "oob-write"}, {"buffer_size", 240}, {"launch", 1}}),
                            HasFinding({{"kind", "oob-write"}, {"buffer_size", 160}, {"launch", 2}})));
}

TEST_P(Repeat, SecondShortBufferThatIsOnlyReadIsNamedToo) {
  const Result result = run({.mode = GetParam()}, [](Session& cl) {
    cl_mem first = cl.ints(61);
    cl_mem second = cl.ints(43);
    cl_mem out = cl.ints(64);
    cl_kernel copy = cl.kernel("copy");
    for (cl_mem buffer : {first, second}) cl.launch(with(copy, buffer, out), {.global = 64});
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kind", "oob-read"}, {"buffer_size", 244}}),
                            HasFinding({{"kind", "oob-read"}, {"buffer_size", 172}})));
}

TEST_P(Repeat, BuffersMadeInALoopShareOneReportAndLeaveRoomForOthers) {
  const Result result = run({.mode = GetParam()}, [](Session& cl) {
    cl_kernel poke = cl.kernel("poke");
    for (cl_long count = 1; count <= 1100; ++count) cl.launch(with(poke, cl.ints(count), count));
    cl.launch(with(cl.kernel("prod"), cl.ints(5), cl_long{5}));
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasFindings(2), HasFinding({{"kernel", "poke"}, {"buffer_size", 4}}),
                            HasFinding({{"kernel", "prod"}}), Not(HasNote())));
}

TEST(RepeatOfAFasterTwin, IsBlamedOnItsOwnLine) {
  static constexpr const char* kSource = R"(
    kernel void total(global int* sum, global const int* at) { *sum = at[0] + at[1] + at[2] + at[3] + at[4] + at[5]; }
    kernel void record(global int* step, global int* history) {
      local int seen[32];
      seen[get_local_id(0)] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_global_id(0) == 0) history[step[0]++] = seen[31];
    })";
  // On a CPU, `record` has earned a faster twin by launch 1024.
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_program program = cl.program(kSource);
    cl_mem history = cl.ints(1100);
    cl.launch(with(cl.own(make(clCreateKernel, program, "total"), clReleaseKernel), cl.ints(1), history));
    cl_kernel record = with(cl.own(make(clCreateKernel, program, "record"), clReleaseKernel), cl.ints(1), history);
    for (int launch = 0; launch < 1110; ++launch) cl.launch(record, {.global = 1024, .local = 32});
    cl.finish();
  });
  EXPECT_THAT(result,
              HasOnlyError({{"kind", "oob-write"}, {"kernel", "record"}, {"line", 7}, {"arg_name", "history"}}));
}

}  // namespace
}  // namespace clsan::testing
