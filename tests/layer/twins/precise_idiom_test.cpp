// Unusual C that a twin must neither break nor report, and loops that dropped accesses would make endless.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

TEST(PreciseIdiom, PointersToMembersLeadBackToTheirStruct) {
  const char* source = R"(
    typedef struct { int id; int at[2]; int weight; } Body;
    typedef struct { int count; int items[1]; } List;
    typedef struct { const int fixed; } Sealed;
    __attribute__((const, noinline)) global int* row(global int* cells, int i) { return cells + 4 * i; }
    kernel void k(global int* cells, int zero) {
      #pragma OPENCL FP_CONTRACT OFF
      Body body = {5, {1, 2}, 7};
      int* at = body.at;
      cells[0] = ((Body*)((char*)at - 4))->weight;
      ((global List*)cells)[zero].items[2] = 8;
      const Sealed sealed = ((global Sealed*)cells)[3];
      row(cells, 1)[1] = sealed.fixed;
    })";
  const Result result = run({.mode = Mode::precise}, [&](Session& cl) {
    cl_mem cells = cl.ints(6);
    cl.launch(with(cl.kernel("k", source), cells, 0));
    require(cl.read(cells, 6) == std::vector{7, 0, 0, 8, 0, 8});
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(PreciseIdiom, KernelThatBeginsWithALoopHint) {
  const char* source = R"(kernel void k(global int* cells) {
      #pragma unroll
      for (int i = 0; i < 2; i++) cells[i] = 3;
    })";
  const Result result = run({.mode = Mode::precise}, [&](Session& cl) {
    cl_mem cells = cl.ints(2);
    cl.launch(with(cl.kernel("k", source), cells));
    require(cl.read(cells, 2) == std::vector{3, 3});
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(PreciseIdiom, HelpersInTypesAndSizes) {
  const char* source = R"(
    #define LARGER(a, b) ({ __typeof__(a) x = (a); __typeof__(b) y = (b); x > y ? x : y; })
    int at(global const int* cells, int i) { return cells[i]; }
    short never_run(global int* cells) { return cells[9]; }
    kernel void k(global int* cells) { cells[0] = LARGER(3, at(cells, 0)) + sizeof(never_run(cells)); })";
  const Result result = run({.mode = Mode::precise}, [&](Session& cl) {
    cl_mem cells = cl.ints(1);
    cl.launch(with(cl.kernel("k", source), cells));
    require(cl.read(cells, 1) == std::vector{5});
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(PreciseIdiom, RunawayLoopsEnd) {
  const std::string source = R"(
    kernel void k(global int* cells, int over) {
      int i = 0;
      if (get_global_id(0) == 0) while (cells[i] != over) i++;  //> oob-read; offset=32
      if (get_global_id(0) == 1 && over) for (uint j = 3; j >= 0; j--) cells[j] = 0;  //> oob-write; hint~below zero
    })";
  expect_marked_findings(source, [&](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(8), over), {.global = 2});
  });
}

TEST(PreciseIdiom, ABusyKernelGetsATwinOfItsOwnThatStillChecks) {
  const std::string source = R"(
    kernel void first(global int* cells) { cells[0] = 1; }
    kernel void busy(global int* cells, int at) {
      local int tile[64];
      tile[get_local_id(0)] = 1;
      barrier(CLK_LOCAL_MEM_FENCE);
      if (get_global_id(0) == 0) cells[at] = tile[63 - get_local_id(0)];  //> oob-write; launch=5
    })";
  const TempFolder twins;
  const Result result =
      run({.device = Device::pocl, .mode = Mode::precise, .options = {"keep-twins=" + twins.path().string()}},
          [&](Session& cl) {
            cl_program program = cl.program(source.c_str());
            const auto kernel = [&](const char* name) {
              return cl.own(make(clCreateKernel, program, name), clReleaseKernel);
            };
            cl.launch(with(kernel("first"), cl.ints(1)));
            cl_kernel busy = kernel("busy");
            for (const int at : {0, 0, 0, 1}) cl.launch(with(busy, cl.ints(1), at), {.global = 1 << 19, .local = 64});
            cl.finish();
          });
  EXPECT_THAT(result, AllOf(RanOnlyTwins(), FindsWhatIsMarkedIn(source)));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(twins.path()), {}), 2);
}

}  // namespace
}  // namespace clsan::testing
