// A busy kernel on a GPU that cannot have a lean twin moves to a full one of its own, which has the shortcuts in line.
// It must find as much.

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr const char* kTiled = R"(
  kernel void k(int armed, global int* out, global const uchar* fresh) {
    local int tile[8];
    const int id = get_global_id(0), lane = get_local_id(0);
    tile[lane] = id;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = tile[(lane + 1) % 4];
    if (armed == 1 && lane == 0) tile[2] = 0;
    if (armed == 3) sum += tile[4 + lane];
    if (armed == 4) sum += fresh[id];
    if (sum >= 0) out[armed == 2 ? lane : id] = id;
  })";

Result run_armed(int armed) {
  const auto program = [&](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", kTiled), 0, cl.ints(8), cl.buffer(8));
    launch_until_lean_and_once_more(cl, kernel, {.global = 8, .local = 4}, armed);
  };
  return run_on_a_gpu(program, {"trust-repeats=0", "lean-twins=0"}, Mode::deep);
}

TEST(BusyDeepKernel, IsSilentWhileItIsCorrect) { EXPECT_THAT(run_armed(0), AllOf(IsClean(), RanOnlyTwins())); }

TEST(BusyDeepKernel, HasItsRacesFound) {
  EXPECT_THAT(run_armed(1), HasOnlyError({{"kind", "data-race"}, {"line", "8"}, {"other_line", "7"}}));
  EXPECT_THAT(run_armed(2), HasOnlyError({{"kind", "data-race"}, {"line", "11"}, {"arg_name", "out"}}));
}

TEST(BusyDeepKernel, HasItsUninitialisedReadsFound) {
  EXPECT_THAT(run_armed(3), HasOnlyError({{"kind", "uninit-read"}, {"line", "9"}}));
  EXPECT_THAT(run_armed(4), HasOnlyError({{"kind", "uninit-read"}, {"line", "10"}, {"arg_name", "fresh"}}));
}

TEST(BusyDeepKernel, FollowsAFullBufferAgainOnceUnwrittenBytesAreCopiedIn) {
  constexpr const char* kStep = R"(
    kernel void k(int reads, global int* all) { all[get_global_id(0)] = reads ? all[get_global_id(0)] : 1; })";
  const auto program = [](Session& cl) {
    cl_mem all = cl.buffer(32);
    cl_kernel kernel = with(cl.kernel("k", kStep), 0, all);
    launch_until_lean_and_once_more(cl, kernel, {.global = 8});
    launch_until_lean_and_once_more(cl, kernel, {.global = 8});
    must(clEnqueueCopyBuffer(cl.queue, cl.buffer(4), all, 0, 12, 4, 0, nullptr, nullptr));
    cl.launch(kernel, {.global = 8});
    cl.finish();
  };
  EXPECT_THAT(run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep),
              HasOnlyError({{"kind", "uninit-read"}, {"offset", "12"}, {"launch", "83"}}));
}

// Each lane passes a value to the next one of its warp. When armed, the last lane of a warp passes it to the next warp.
constexpr const char* kInStep = R"(
  kernel void k(int armed, global int* out) {
    volatile local int ring[64];
    const int lane = get_local_id(0);
    ring[lane] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 1; turn < 4; turn++) ring[lane & 32 | (lane + turn) & 31] += 1;
    if (armed && lane == 31) out[0] = ring[32];
  })";

TEST(BusyDeepKernel, HasRacesBetweenWarpsFoundOnceItIsKnownToRelyOnLockstep) {
  const auto run_in_step = [](int armed) {
    const auto program = [&](Session& cl) {
      cl_kernel kernel = with(cl.kernel("k", kInStep), 0, cl.ints(1));
      cl.launch(kernel, {.global = 64, .local = 64});
      cl.finish();
      launch_until_lean_and_once_more(cl, kernel, {.global = 64, .local = 64}, armed);
    };
    return run_on_a_gpu(program, {"trust-repeats=0", "lean-twins=0"}, Mode::deep);
  };
  EXPECT_THAT(run_in_step(0), AllOf(HasOnlyWarning({{"kind", "data-race"}}), Not(Logs({"seen 42 times"}))));
  EXPECT_THAT(run_in_step(1), HasFinding({{"kind", "data-race"}, {"line", "7"}, {"other_line", "8"}}));
}

TEST(BusyDeepKernel, HasRacesInAWarpFoundThatLockstepDoesNotExcuse) {
  const auto run_with = [](const std::string& when_armed) {
    const std::string source = R"(
      kernel void k(int armed, global int* out) {
        volatile local int ring[16];
        local int tile[16];
        const int lane = get_local_id(0);
        ring[lane] = tile[lane] = lane;
        barrier(CLK_LOCAL_MEM_FENCE);
        ring[(lane + 1) % 16] += ring[lane];
        if (armed) {)" + when_armed +
                               "}}";
    const auto program = [&](Session& cl) {
      cl_kernel kernel = with(cl.kernel("k", source.c_str()), 0, cl.ints(16));
      for (const int armed : {0, 1}) {
        cl.launch(with(kernel, armed), {.global = 16, .local = 16});
        cl.finish();
      }
    };
    return run_on_a_gpu(program, {}, Mode::deep);
  };
  const auto has_race = HasFinding({{"kind", "data-race"}, {"severity", "error"}, {"line", "9"}, {"launch", "2"}});
  EXPECT_THAT(run_with("if (lane < 2) out[lane] = vload4(0, (local char*)tile).x; if (lane == 1) atomic_inc(tile);"),
              has_race);
  EXPECT_THAT(run_with("tile[15 - lane] = 1; event_t e = async_work_group_copy(out, tile, 16, 0);"
                       "wait_group_events(1, &e);"),
              has_race);
}

}  // namespace
}  // namespace clsan::testing
