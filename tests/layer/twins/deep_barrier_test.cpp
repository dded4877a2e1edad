// Barriers and async copies that a work-group does not reach together. Each kernel is correct when `over` is 0.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

/// Runs every kernel of the source, in two groups of four.
Faulty launching_all(const std::string& source) {
  return [=](Session& cl, int over) {
    cl_program program = cl.program(source.c_str());
    std::array<cl_kernel, 16> kernels{};
    cl_uint count = 0;
    must(clCreateKernelsInProgram(program, kernels.size(), kernels.data(), &count));
    for (cl_uint i = 0; i < count; ++i) {
      cl.launch(with(cl.own(kernels.at(i), clReleaseKernel), cl.ints(64), over), {.global = 8, .local = 4});
    }
  };
}

void expect_marks(const std::string& kernels) {
  const std::string source =
      "#define K(name) kernel void name(global int* g, int over)\n#define LANE ((int)get_local_id(0))\n"
      "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n" +
      kernels;
  expect_marked_findings(source, launching_all(source), Device::any, Mode::deep);
}

TEST(DeepBarrier, BranchesLoopsAndHelpers) {
  expect_marks(R"(K(branch) {
      if (LANE < 4 - over) {
        SYNC;  //> barrier-divergence; kernel=branch; other_line=5; work_item=[0,0,0]; other_work_item=[3,0,0]
      }
      SYNC;
    }
    K(loop) {
      #pragma unroll 2
      for (int i = LANE; i < 8 + over; i += 4) SYNC;  //> barrier-divergence; kernel=loop
    }
    void sync(void) { SYNC; }  //> barrier-divergence; kernel=two_calls
    K(two_calls) { if (LANE < over) sync(); else sync(); }
  )");
}

TEST(DeepBarrier, JumpsPastABarrier) {
  expect_marks(R"(K(early_return) {
      if (LANE >= 4 - over) return;
      SYNC;  //> barrier-divergence; kernel=early_return; other_line=5
    }
    K(many_after) {
      if (get_global_id(0) >= 8 - over) return;
      SYNC;  //> barrier-divergence; kernel=many_after
      #define TWICE(step) step step
      TWICE(TWICE(TWICE(TWICE(g[get_global_id(0)] += 1; SYNC;))))
    }
    K(first_one_leaves) {
      if (over == 7) return;
      if (LANE < over) return;
      SYNC;  //> barrier-divergence; kernel=first_one_leaves
    }
    K(counted_unevenly) {
      int rounds = 1;
      for (int i = 0; i < over; i++) { if (LANE == 2) continue; rounds++; }
      while (rounds--) SYNC;  //> barrier-divergence; kernel=counted_unevenly
    }
    K(early_break) {
      for (int i = 0; i < 3; i++) {
        if (i + LANE * over > 1) break;
        SYNC;  //> barrier-divergence; kernel=early_break
      }
      SYNC;
    }
  )");
}

// PoCL sends a whole group the way of its first work-item.
TEST(DeepBarrier, TheFirstWorkItemLeavesALoop) {
  expect_marks(R"(K(by_its_test) {
      for (int i = 0; i < 1 + LANE * over; i++) SYNC;  //> barrier-divergence; kernel=by_its_test; severity=error
    }
    K(before_the_barrier) {
      for (int i = 0; i < 3; i++) {
        if (LANE < over && i == 1) break;
        SYNC;  //> barrier-divergence; kernel=before_the_barrier; severity=error
      }
    }
    K(after_the_barrier) {
      int i = 0;
      for (; i < 2 + over; i++) {
        SYNC;  //> barrier-divergence; kernel=after_the_barrier; severity=error
        if (LANE == 0 && i == 1) break;
        g[get_global_id(0)]++;
      }
      if (!over) g[i == 2 - (LANE == 0) && g[get_global_id(0)] == i ? get_global_id(0) : 64] = 0;
    }
    K(without_a_test) {
      for (int i = 0;; i++) {
        SYNC;  //> barrier-divergence; kernel=without_a_test; severity=error
        if (i == 2 || LANE < over) break;
      }
    }
    int synced(int value) { SYNC; return value; }  //> barrier-divergence; kernel=with_a_helper; severity=error
    K(with_a_helper) {
      for (int i = 0; i < 1 + LANE * over; i++) g[get_global_id(0)] += synced(i);
    }
  )");
}

TEST(DeepBarrier, ADriverThatHidesDivergenceIsFoundOut) {
  const char* source = R"(kernel void k(global int* g, int over) {
      for (int i = 0; i < 1 + get_local_id(0) * over; i++) if (i % 3 != 2) barrier(CLK_LOCAL_MEM_FENCE);
    })";
  const auto with_over = [&](int over) {
    return run({.mode = Mode::deep}, [&](Session& cl) { launching_all(source)(cl, over); });
  };
  EXPECT_THAT(with_over(0), IsClean());
  EXPECT_THAT(with_over(1), AllOf(HasFindings(1), HasFinding({{"kind", "barrier-divergence"}, {"line", 2}})));
}

TEST(DeepBarrier, JumpsUnderSeveralConditions) {
  expect_marks(R"(K(nested) {
      if (LANE == 0) { if (LANE < over) return; }
      SYNC;  //> barrier-divergence; kernel=nested; other_line=5
    }
    K(from_a_search) {
      for (int i = LANE; i < 6; i += 4) if (i + over == 6) return;
      SYNC;  //> barrier-divergence; kernel=from_a_search
    }
    K(two_ways) {
      for (int i = 0; i < 2; i++) {
        if (LANE > 1) { if (LANE + over > 3) break; else if (LANE > 4) return; }
        SYNC;  //> barrier-divergence; kernel=two_ways
      }
    }
    K(vote_after_continue) {
      for (int i = 0; i < 2; i++) {
        SYNC;
        if (LANE == i) continue;
        if (LANE > 4) return;
      }
    }
    K(to_the_end) {
      if (LANE >= 4 - over) goto done;
      SYNC;  //> barrier-divergence; kernel=to_the_end
    done:
      SYNC;
    }
    K(over_nothing) {
      if (LANE == 1) goto done;
      g[get_global_id(0)] = 1;
    done:
      if (LANE < 4 - over) SYNC;  //> barrier-divergence; kernel=over_nothing
    }
    global int* slot(global int* g, int over) {
      if (LANE == 3) { if (over) return 0; if (LANE > 4) return g; }
      SYNC;  //> barrier-divergence; kernel=with_a_result
      return g + get_global_id(0);
    }
    K(with_a_result) { global int* mine = slot(g, over); if (mine) *mine = 1; }
  )");
}

TEST(DeepBarrier, JumpsThatOnlySkipAnotherJump) {
  expect_marks(R"(K(skips_a_break) {
      for (int i = 0; i < 2; i++) {
        SYNC;  //> barrier-divergence; kernel=skips_a_break
        if (LANE == 0) continue;
        const int rounds = i + 1;
        if (over == rounds) break;
      }
    }
    K(skips_a_return) {
      for (int i = 0; i < 2; i++) {
        SYNC;  //> barrier-divergence; kernel=skips_a_return
        if (LANE == 0) continue;
        g[get_global_id(0)] = 1;
        if (over) return;
      }
    }
  )");
}

TEST(DeepBarrier, ValuesThatDifferInRoundaboutWays) {
  expect_marks(R"(K(after_a_break) {
      int n = 0;
      switch (over) { case 1: if (LANE) break; n = 1; }
      if (n) SYNC;  //> barrier-divergence; kernel=after_a_break; other_line=7
    }
    K(after_a_goto) {
      int n = 0;
      if (LANE) goto skip;
      n = over;
    skip:
      if (n) SYNC;  //> barrier-divergence; kernel=after_a_goto; other_line=14
    }
    K(in_a_lane) {
      int4 v = 0;
      v[0] = LANE * over;
      if (v.x) SYNC;  //> barrier-divergence; kernel=in_a_lane; other_line=19
    }
    K(in_a_chosen_lane) {
      int4 v = 0;
      v[LANE * over]++;
      if (v.x) SYNC;  //> barrier-divergence; kernel=in_a_chosen_lane; other_line=24
    }
  )");
}

TEST(DeepBarrier, AKernelThatCannotVoteRunsWithANote) {
  for (const char* source : {
           R"(kernel void k(global int* g, int never) {
             if (!never) goto inside;
             if (get_local_id(0) < 9) { inside: barrier(CLK_LOCAL_MEM_FENCE); }
             g[get_local_id(0)] = 5;
           })",
           R"(typedef struct { const int value; } Fixed;
           Fixed make(void) {
             if (get_local_id(0) > 9) return (Fixed){4};
             barrier(CLK_LOCAL_MEM_FENCE);
             return (Fixed){5};
           }
           kernel void k(global int* g, int never) { g[get_local_id(0)] = make().value; })",
       }) {
    const Result result = run({.mode = Mode::deep}, [&](Session& cl) {
      cl_mem out = cl.ints(4);
      cl.launch(with(cl.kernel("k", source), out, 0), {.global = 4, .local = 4});
      require(cl.read(out, 4) == std::vector(4, 5));
    });
    EXPECT_THAT(result,
                AllOf(IsClean(), RanOnlyTwins(), HasNote({{"kernel", "k"}, {"message", Mentions({"intricate"})}})));
  }
}

TEST(DeepBarrier, SwitchesAndOperators) {
  expect_marks(R"(K(cases) {
      switch (LANE + over) {
        case 0: g[get_global_id(0)] = 1;
        case 1: case 2: case 3: SYNC; break;  //> barrier-divergence; kernel=cases; other_line=5
        default: break;
      }
      SYNC;
    }
    K(two_cases) {
      switch (LANE * over) {
        case 0: SYNC; break;  //> barrier-divergence; kernel=two_cases
        default: { SYNC; break; }
      }
    }
    K(break_in_a_case) {
      switch (over) { default: if (LANE < over) break; SYNC; }  //> barrier-divergence; kernel=break_in_a_case
    }
    K(return_in_a_case) {
      switch (LANE + over) { case 4: return; case 1: g[get_global_id(0)] = 1; }
      SYNC;  //> barrier-divergence; kernel=return_in_a_case
    }
    int both(void) { SYNC; return 1; }  //> barrier-divergence; kernel=in_and
    K(in_and) { g[get_global_id(0)] = LANE < 4 - over && both(); SYNC; }
    int either(void) { SYNC; return 1; }  //> barrier-divergence; kernel=in_choice
    K(in_choice) { g[get_global_id(0)] = LANE < over ? 2 : either(); SYNC; }
  )");
}

TEST(DeepBarrier, AGroupThatDivergesAndConvergesIsClean) {
  const std::string source = R"(
    int helper(int lane, int never) { if (lane == 1) return 5; if (never) barrier(CLK_LOCAL_MEM_FENCE); return 7; }
    kernel void k(global int* g, int never) {
      local int tile[4];
      const int lane = get_local_id(0);
      tile[lane] = helper(lane, never);
      if (lane == 2) { if (never) barrier(CLK_LOCAL_MEM_FENCE); tile[lane]++; }
      for (int i = 0; i < 2; i++) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane != i) continue;
        tile[lane] += 10;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane == 3) return;
      g[lane] = tile[lane + 1];
    })";
  const Result result = run({.mode = Mode::deep}, [&](Session& cl) {
    cl_mem out = cl.ints(4);
    cl.launch(with(cl.kernel("k", source.c_str()), out, 0), {.global = 4, .local = 4});
    require(cl.read(out, 4) == std::vector{15, 8, 7, 0});
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(DeepBarrier, AsyncCopies) {
  expect_marks(R"(K(differs) {
      local int tile[8];
      event_t done = async_work_group_copy(tile, g + LANE * over, 4, 0);  //> barrier-divergence; message~different arguments
      wait_group_events(1, &done);
    }
    K(unawaited) {
      local int tile[8];
      event_t done[2];
      done[0] = async_work_group_copy(tile, g, 4, 0);
      done[1] = async_work_group_copy(tile + 4, g, 4, 0);  //> barrier-divergence; message~without waiting
      wait_group_events(2 - over, done);
    }
    K(too_early) {
      local int tile[4];
      event_t done = async_work_group_copy(tile, g, 4, 0);  //> data-race; message~async copy; hint~wait_group_events
      if (over) g[32 + get_global_id(0)] = tile[LANE];
      wait_group_events(1, &done);
      g[48 + get_global_id(0)] = tile[3 - LANE];
    }
  )");
}

TEST(DeepBarrier, TheCheckCanBeSwitchedOff) {
  const auto program = [](Session& cl) {
    const char* source = "kernel void k(global int* g) { local int tile[4]; async_work_group_copy(tile, g, 4, 0); }";
    cl.launch(with(cl.kernel("k", source), cl.ints(4)), {.global = 4, .local = 4});
    cl.finish();
  };
  EXPECT_THAT(run({.mode = Mode::deep}, program), HasOnlyError({{"kind", "barrier-divergence"}}));
  EXPECT_THAT(run({.mode = Mode::deep, .options = {"barriers=0"}}, program), IsClean());
}

}  // namespace
}  // namespace clsan::testing
