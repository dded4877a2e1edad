// A GPU's first deep twin describes each access in one word. It must find what a CPU's twin does.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

using CompactTwin = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, CompactTwin, ::testing::Values(Device::any, Device::nvidia_mock), device_name);

constexpr Launch kPair{.global = 2, .local = 2};

TEST_P(CompactTwin, ChecksBoundsAlignmentAndFlags) {
  constexpr const char* kSource = R"(
    typedef struct { int cells[2]; int after; } Row;
    kernel void k(global int* out, global Row* rows, global int* fixed, int over) {
      const int lane = get_local_id(0);
      if (lane == 1) return;
      out[15 + over] = 1;  //> oob-write; offset=64; arg_name=out
      out[0] = out[1 - 2 * over];  //> oob-read; offset=-4
      rows->cells[1 + over] = 1;  //> oob-write; message~cells
      *(global long*)(out + 2 + over) = 1;  //> misaligned-access; offset=12
      if (over) fixed[3] = fixed[2];  //> readonly-write; arg_name=fixed
      vstore16((int16)1, 0, out + over);  //> oob-write; access_size=64
    })";
  const auto program = [](Session& cl, int over) {
    std::array<int, 4> values{};
    cl_mem fixed = cl.buffer(sizeof values, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, values.data());
    cl.launch(with(cl.kernel("k", kSource), cl.ints(16), cl.ints(6), fixed, over), kPair);
  };
  expect_marked_findings(kSource, program, GetParam(), Mode::deep);
}

TEST_P(CompactTwin, TellsLanesApart) {
  constexpr const char* kSource = R"(
    kernel void k(global int4* shared, global short8* fresh, global int* out, int over) {
      const int lane = get_local_id(0);
      if (lane == 0) shared->yw = (int2)(1, 2);
      if (lane == 1) shared->xz = (int2)(3, 4);
      if (lane == 1) shared[1].w = 5;
      if (lane == 0 && over) out[2] = shared[1].yw.y;
      fresh[lane].s15 = (short2)(1, 2);
      out[lane] = fresh[lane].s5;
      if (over) out[lane] = fresh[lane].s4;
    })";
  const auto program = [](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", kSource), cl.ints(8), cl.buffer(32), cl.ints(4), over), kPair);
  };
  const auto launching = [&](int over) {
    return [=](Session& cl) {
      program(cl, over);
      cl.finish();
    };
  };
  EXPECT_THAT(run({.mode = Mode::deep}, launching(0)), AllOf(IsClean(), RanOnlyTwins()));
  EXPECT_THAT(run({.mode = Mode::deep}, launching(1)),
              AllOf(HasFindings(2), HasFinding({{"kind", "data-race"}, {"offset", 28}}),
                    HasFinding({{"kind", "uninit-read"}, {"line", "10"}})));
}

// Its first cell has a negative index.
TEST_P(CompactTwin, FollowsASubBufferFarIntoItsParent) {
  constexpr const char* kSource = R"(
    kernel void k(global int* part, int over) {
      const int lane = get_local_id(0);
      part[over ? 1 : lane] = lane;  //> data-race; offset=4
    })";
  const auto program = [](Session& cl, int over) {
    constexpr size_t kOrigin = size_t{8} << 20;
    cl.launch(with(cl.kernel("k", kSource), cl.sub_buffer(cl.buffer(kOrigin + 64), kOrigin, 64), over), kPair);
  };
  expect_marked_findings(kSource, program, GetParam(), Mode::deep);
}

TEST_P(CompactTwin, FollowsEpochsAndPoisonInLocalMemory) {
  constexpr const char* kSource = R"(
    kernel void k(global int* out, global const int* fresh, int over) {
      local int tile[2];
      const int lane = get_local_id(0);
      tile[lane] = over ? fresh[lane] : lane;  //> uninit-read; arg_name=fresh
      barrier(CLK_LOCAL_MEM_FENCE);
      const int other = tile[1 - lane];
      barrier(CLK_LOCAL_MEM_FENCE);
      tile[lane] = 0;
      out[lane] = other;
    })";
  const auto program = [](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", kSource), cl.ints(2), cl.buffer(8), over), kPair);
  };
  expect_marked_findings(kSource, program, GetParam(), Mode::deep);
}

TEST_P(CompactTwin, LeavesTheCellsToVariablesForWhichThereIsRoom) {
  constexpr const char* kSource = R"(
    kernel void k(global int* out, int at) {
      local int large[INTS];
      local int small[1];
      const int lane = get_local_id(0);
      local int* row = large + lane;
      large[at + lane] = lane;
      *row = 1;
      small[0] = lane;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[lane] = large[1 - lane] + small[0];
    })";
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    const auto ints = static_cast<int>(ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_LOCAL_MEM_SIZE) / 10);
    cl_program program = cl.program(kSource, ("-DINTS=" + std::to_string(ints)).c_str());
    cl.launch(with(cl.own(make(clCreateKernel, program, "k"), clReleaseKernel), cl.ints(2), ints - 1), kPair);
    cl.finish();
  });
  EXPECT_THAT(result,
              AllOf(HasFindings(2), HasFinding({{"kind", "oob-write"}, {"line", "7"}}),
                    HasFinding({{"kind", "data-race"}, {"line", "9"}}), HasNote({{"gap", "no-shadow-memory"}})));
}

}  // namespace
}  // namespace clsan::testing
