// Lean deep twins of kernels with barriers or local memory.

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr Launch kTwoGroups{.global = 8, .local = 4};

Result run_busy(const Program& program, std::vector<std::string> options = {}) {
  options.emplace_back("trust-repeats=0");
  return run_on_a_gpu(program, std::move(options), Mode::deep);
}

constexpr const char* kTiled = R"(
  kernel void k(int armed, global int* all, global const int* fresh, local uchar* flags) {
    local int tile[8];
    local short2 pairs[4];
    const int id = get_global_id(0), lane = get_local_id(0), next = (lane + 1) % 4;
    tile[lane] = all[id - lane + next];
    flags[lane] = lane;
    pairs[lane].x = 1;
    pairs[next].y = 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    int sum = tile[next] + tile[0] + flags[next] + pairs[lane].y;
    tile[4 + lane] = fresh[id];
    flags[4 + lane] = 0; if (armed == 1 && id == 5) tile[3] = 0; if (armed == 2 && id == 5) flags[3] = 0;
    all[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += tile[armed == 3 && id == 5 ? 4 : lane];
    sum += flags[armed == 4 && id == 5 ? 8 : 4 + next];
    sum += all[armed == 5 && id == 5 ? 6 : id];
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    sum += all[armed == 6 && id == 5 ? 2 : id - lane + next];
    all[8 + id] = sum & 1;
  })";

Result run_tiled(int armed, bool recurs = false, std::vector<std::string> options = {}) {
  const auto program = [&](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", kTiled), 0, cl.ints(16), cl.buffer(32), Local{9});
    launch_until_lean_and_once_more(cl, kernel, kTwoGroups, armed);
    if (recurs) cl.launch(kernel, kTwoGroups);
    cl.finish();
  };
  return run_busy(program, std::move(options));
}

TEST(LeanGroup, IsSilentOnWhatBarriersOrder) { EXPECT_THAT(run_tiled(0), AllOf(IsClean(), RanOnlyTwins())); }

TEST(LeanGroup, NamesARaceInLocalMemoryThatHappensOnce) {
  EXPECT_THAT(run_tiled(1), AllOf(HasFinding({{"kind", "data-race"}, {"severity", "error"}, {"offset", "12"}}),
                                  Logs({"element 3 of the local array tile"}), IsFromLeanTwin()));
  EXPECT_THAT(run_tiled(2),
              AllOf(HasFinding({{"kind", "data-race"}, {"arg_name", "flags"}, {"offset", "3"}}), IsFromLeanTwin()));
}

TEST(LeanGroup, LeavesARaceThatRecursToAFullTwin) {
  EXPECT_THAT(run_tiled(2, true), HasFinding({{"kind", "data-race"}, {"line", "13"}, {"other_line", "11"}}));
}

TEST(LeanGroup, FollowsAnUnwrittenValueThroughLocalMemory) {
  EXPECT_THAT(run_tiled(3), HasOnlyError({{"kind", "uninit-read"}, {"line", "12"}, {"arg_name", "fresh"}}));
  EXPECT_THAT(run_tiled(4),
              HasOnlyError({{"kind", "uninit-read"}, {"line", "17"}, {"arg_name", "flags"}, {"offset", "8"}}));
}

TEST(LeanGroup, OnlyWarnsOfABarrierWithoutTheFence) {
  EXPECT_THAT(run_tiled(5), AllOf(HasOnlyWarning({{"kind", "data-race"}, {"line", "18"}, {"offset", "24"}}),
                                  Logs({"does not fence this memory"})));
}

TEST(LeanGroup, KnowsThatNoBarrierOrdersTwoGroups) {
  EXPECT_THAT(run_tiled(6),
              AllOf(HasFinding({{"kind", "data-race"}, {"severity", "error"}, {"offset", "8"}}), IsFromLeanTwin()));
}

TEST(LeanGroup, LooksOnlyForWhatItIsAskedTo) {
  EXPECT_THAT(run_tiled(2, false, {"races=0", "uninit-reads=0"}), IsClean());
  EXPECT_THAT(run_tiled(3, false, {"uninit-reads=0"}), IsClean());
  EXPECT_THAT(run_tiled(3, false, {"races=0"}), HasOnlyError({{"kind", "uninit-read"}}));
}

Result run_source(const char* source, int armed, const Launch& launch = kTwoGroups) {
  return run_busy([&](Session& cl) {
    launch_until_lean_and_once_more(cl, with(cl.kernel("k", source), 0, cl.ints(16), cl.buffer(64)), launch, armed);
  });
}

TEST(LeanGroup, KeepsTheLanesOfAStoredVectorApart) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* out, global const uchar* fresh) {
      local uchar4 tile[4];
      const int lane = get_local_id(0);
      tile[lane] = (uchar4)(1, fresh[0], 3, 4);
      const uchar4 pixel = tile[lane];
      out[get_global_id(0)] = armed ? pixel.y : pixel.x;
    })";
  EXPECT_THAT(run_source(kSource, 0), IsClean());
  EXPECT_THAT(run_source(kSource, 1), HasOnlyError({{"kind", "uninit-read"}, {"arg_name", "fresh"}}));
}

TEST(LeanGroup, ForgetsTheReadButNotTheAtomicBeforeABarrierWithoutTheFence) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* counts, global int* unused) {
      global int* count = counts + get_group_id(0);
      const int lane = get_local_id(0);
      if (lane == 0) atomic_add(count, *count & 1);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane == 1 && !armed) atomic_inc(count);
      if (lane == 1 && armed) counts[8 + get_group_id(0)] = *count;
    })";
  EXPECT_THAT(run_source(kSource, 0), IsClean());
  EXPECT_THAT(run_source(kSource, 1), AllOf(HasOnlyWarning({{"kind", "data-race"}, {"line", "8"}}), IsFromLeanTwin()));
}

TEST(LeanGroup, FindsADivergentBarrier) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* out, global int* unused) {
      if (get_local_id(0) >= armed) barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = 1;
    })";
  EXPECT_THAT(run_source(kSource, 1), HasFinding({{"kind", "barrier-divergence"}, {"line", "3"}, {"launch", "41"}}));
}

TEST(LeanGroup, SaysWhenItRunsOutOfEpochsAndInventsNoRace) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* out, global int* unused) {
      local int tile[4];
      for (int turn = 0; turn < (armed ? 5000 : 2); turn++) {
        tile[(get_local_id(0) + turn) % 4] = out[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
    })";
  EXPECT_THAT(run_source(kSource, 1), AllOf(HasFindings(0), Logs({"more barriers than shadow memory can count"})));
}

TEST(LeanGroup, IsNotUsedForAKernelWhoseBarriersItCouldNotCount) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* out) {
      local int tile[4];
      for (int turn = 0; turn < 4200; turn++) {
        tile[(get_local_id(0) + turn) % 4] = out[0];
        barrier(CLK_LOCAL_MEM_FENCE);
      }
      tile[armed ? 0 : get_local_id(0)] = get_local_id(0);
    })";
  const auto run_long = [&](int armed, const std::string& option) {
    const auto program = [&](Session& cl) {
      cl_kernel kernel = with(cl.kernel("k", kSource), 0, cl.ints(1));
      for (int launch = 0; launch < 3; ++launch) cl.launch(kernel, kTwoGroups);
      cl.finish();
      launch_until_lean_and_once_more(cl, kernel, kTwoGroups, armed);
    };
    return run_on_a_gpu(program, {option}, Mode::deep);
  };
  const auto has_no_gap = Not(Logs({"more barriers"}));
  EXPECT_THAT(run_long(1, "trust-repeats=0"), AllOf(HasOnlyError({{"line", "8"}, {"other_line", "8"}}), has_no_gap));
  EXPECT_THAT(run_long(0, "trust-repeats=1"), AllOf(IsClean(), has_no_gap, Not(HasSummary({{"launches_trusted", 0}}))));
}

TEST(LeanGroup, TakesAReadThatCameBeforeItsWriteForTheRaceAlone) {
  constexpr const char* kSource = R"(
    kernel void k(int armed, global int* out, global int* unused) {
      local int tile[4];
      const int lane = get_local_id(0);
      if (!armed) tile[lane] = 1;
      out[get_global_id(0)] = lane == 0 ? tile[armed ? 3 : 0] : 0;
      if (armed && lane == 3) tile[3] = 1;
    })";
  EXPECT_THAT(run_source(kSource, 1), AllOf(HasOnlyError({{"kind", "data-race"}}), IsFromLeanTwin()));
}

TEST(LeanGroup, ExcusesOnlyNeighboursInAKernelThatMayRelyOnLockstep) {
  const auto run_reading = [](const std::string& barrier, int element) {
    const std::string source = R"(
      kernel void k(int armed, global int* out) {
        volatile local int own[4];
        const int id = get_global_id(0);
        own[get_local_id(0)] = 1;
        )" + barrier + R"(
        out[id] = own[get_local_id(0)] + out[armed && id == 5 ? )" +
                               std::to_string(element) + " : 8];}";
    return run_busy([&](Session& cl) {
      cl_kernel kernel = with(cl.kernel("k", source.c_str()), 0, cl.ints(9));
      cl.launch(kernel, kTwoGroups);
      cl.finish();
      launch_until_lean_and_once_more(cl, kernel, kTwoGroups);
    });
  };
  for (const char* barrier : {"", "barrier(CLK_LOCAL_MEM_FENCE);"}) {
    EXPECT_THAT(run_reading(barrier, 0), AllOf(HasOnlyError({{"kind", "data-race"}}), IsFromLeanTwin()));
    EXPECT_THAT(run_reading(barrier, 6),
                AllOf(HasOnlyWarning({{"kind", "data-race"}}), Logs({"may rely on lockstep"})));
  }
}

// Each lane passes a value to the next one of its warp. When armed, the last lane of a warp reads from the next warp.
constexpr const char* kInStep = R"(
  kernel void k(int armed, global int* out) {
    volatile local int ring[64];
    const int lane = get_local_id(0);
    ring[lane] = lane;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 1; turn < 4; turn++) ring[lane & 32 | (lane + turn) & 31] += 1;
    out[lane] = ring[armed && lane == 31 ? 32 : lane];
  })";
constexpr Launch kTwoWarps{.global = 64, .local = 64};

Result run_in_step(int armed, bool waits_for_first) {
  return run_busy([&](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", kInStep), 0, cl.ints(64));
    cl.launch(kernel, kTwoWarps);
    if (waits_for_first) cl.finish();
    launch_until_lean_and_once_more(cl, kernel, kTwoWarps, armed);
  });
}

TEST(LeanGroup, FindsRacesBetweenTheWarpsOfAKernelThatReliesOnLockstep) {
  EXPECT_THAT(run_in_step(0, true), HasOnlyWarning({{"kind", "data-race"}}));
  EXPECT_THAT(run_in_step(1, true), AllOf(HasFindings(2), HasFinding({{"offset", "128"}}),
                                          Not(Logs({"may rely on lockstep"})), IsFromLeanTwin()));
}

TEST(LeanGroup, IsNotUsedUntilItIsKnownWhetherAKernelReliesOnLockstep) {
  EXPECT_THAT(run_in_step(0, false), AllOf(HasOnlyWarning({{"kind", "data-race"}}), Not(IsFromLeanTwin())));
}

}  // namespace
}  // namespace clsan::testing
