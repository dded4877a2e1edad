// Data races. Each kernel is correct when `over` is 0.

#include <cstdlib>

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr Launch kTwoGroups{.global = 8, .local = 4};

using DeepRace = OnEachDevice;
INSTANTIATE_TEST_SUITE_P(, DeepRace, each_device(), device_name);

std::string kernel_with(const std::string& body) {
  return "kernel void k(global int* g, local int* l, int over) { const int id = get_global_id(0), lane = "
         "get_local_id(0);" +
         body + "}";
}

Faulty launching(const std::string& source) {
  return [=](Session& cl, int over) {
    cl.launch(with(cl.kernel("k", source.c_str()), cl.ints(256), Local{64}, over), kTwoGroups);
  };
}

void expect_marks_in_body(const std::string& body, Device device = Device::any) {
  expect_marked_findings(kernel_with(body), launching(kernel_with(body)), device, Mode::deep);
}

Result run_body(const std::string& body, const std::vector<std::string>& options = {}) {
  return run({.mode = Mode::deep, .options = options}, [&](Session& cl) {
    launching(kernel_with(body))(cl, 0);
    cl.finish();
  });
}

TEST_P(DeepRace, BothAccessesAreNamedWhicheverRanFirst) {
  expect_marks_in_body(R"(
    local int tile[4], carry;
    int x = 0;
    tile[lane] = id;  //> data-race; severity=error; other_line=6; message~local array tile; hint~barrier(CLK_LOCAL_MEM_FENCE)
    if (!over) barrier(CLK_LOCAL_MEM_FENCE);
    x += tile[lane ^ 1];
    if (lane == 0) carry = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += carry;
    if (!over) barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) carry = 1;  //> data-race; other_line=9; work_item=[0,0,0]
    if (lane == 1) l[2] = 1;  //> data-race; arg_name=l; offset=8; work_item=[1,0,0]; other_work_item=[3,0,0]; other_line=13
    if (lane == 3) l[3 - over] = 2;
    if (id == 6) g[9] = 1;  //> data-race; arg_name=g; offset=36; work_item=[6,0,0]; other_work_item=[1,0,0]; hint~no barrier can
    if (id == 1) x += g[10 - over];
    g[100 + id] = x;
  )",
                       GetParam());
}

TEST_P(DeepRace, ReadsBetweenTwoBarriersAreFollowedIfAnythingThereMayWrite) {
  expect_marks_in_body(R"(
    local int4 lanes[4]; local int tile[5], counts[4], sums[4];
    int x = 0;
    lanes[lane] = 0; tile[lane] = counts[lane] = sums[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    x += tile[lane + over];  //> uninit-read
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) x += lanes[over].y;
    if (lane == 1) lanes[1].y = 1;  //> data-race; other_line=8
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) x += counts[over];
    if (lane == 1) counts[1]++;  //> data-race; other_line=11
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0) x += sums[2 * over];
    if (lane == 1) vstore2((int2)1, 1, sums);  //> data-race; other_line=14
    barrier(CLK_LOCAL_MEM_FENCE);
    g[id] = x;
  )",
                       GetParam());
}

TEST(DeepRaces, ABarrierOrdersWritesOnlyInTheMemoryThatItFences) {
  expect_marks_in_body(R"(
    g[id] = id;  //> data-race; other_line=6; severity=warning; hint~Add CLK_GLOBAL_MEM_FENCE
    l[lane] = id;  //> data-race; other_line=9
    barrier(CLK_LOCAL_MEM_FENCE * 0);
    if (!over) barrier(CLK_GLOBAL_MEM_FENCE); else barrier(CLK_GLOBAL_MEM_FENCE * 0);
    int x = g[id ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (!over) barrier(CLK_LOCAL_MEM_FENCE);
    g[100 + id] = x + l[lane ^ 1] + g[50 + (id ^ 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    g[50 + id] = x;
    g[200 + (over ? id / 4 : id)] = id;  //> data-race; severity=error; other_line=12
  )");
}

TEST(DeepRaces, NoBarrierOrdersTwoGroups) {
  expect_marks_in_body(R"(
    g[id] = id;  //> data-race; other_line=6; hint~different work-groups
    barrier(CLK_GLOBAL_MEM_FENCE);
    int x = g[id ^ 1];
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (id == 7) x += g[over ? 0 : 4];
    g[100 + id] = x;
  )");
}

TEST(DeepRaces, AtomicsRaceOnlyWithPlainAccesses) {
  expect_marks_in_body(R"(
    atomic_add(g, id);
    if (over && id == 5) g[0] = 0;  //> data-race; severity=error; other_line=2; message~atomically updated
    atomic_max(g + 1, id);  //> data-race; other_line=5
    g[100 + id] = g[2 - over];
    g[10 + id * !over] += 1;  //> data-race; other_line=6; hint~no barrier can
  )");
}

TEST(DeepRaces, BytesLanesAndMembersAreToldApart) {
  expect_marks_in_body(R"(
    typedef struct { char a, b; short c; } Trio;
    ((global uchar*)g)[over && id == 7 ? 0 : id] = id;  //> data-race; offset=0; access_size=1
    global int4* v = (global int4*)g + 4;
    if (id == 0) v->xz = 1;  //> data-race; offset=72; other_line=7
    if (id == 1) v->yw = 2;
    if (id == 2) g[100] = over ? v->z : 0;
    global Trio* t = (global Trio*)(g + 32);
    if (id == 3) t->a = 1;
    if (id == 4) t->b = 2;  //> data-race; offset=129; other_line=11
    if (id == 5 && over) g[101] = t->b;
    vstore2((int2)id, 0, g + 40 + id * (2 - over));  //> data-race; offset=176
  )");
}

TEST(DeepRaces, ArgumentsThatShareMemoryShareCells) {
  const std::string source = R"(
    kernel void k(global int* to, global const int* from, int over) {
      to[get_global_id(0)] = from[get_global_id(0) + get_global_size(0) * !over + over];  //> data-race; other_line=3
    })";
  const auto program = [&](Session& cl, int over) {
    const size_t origin = cl.base_alignment();
    cl_mem whole = cl.ints(origin + 64);
    cl.launch(
        with(cl.kernel("k", source.c_str()), cl.sub_buffer(whole, origin, 32), cl.sub_buffer(whole, origin, 128), over),
        kTwoGroups);
  };
  expect_marked_findings(source, program, Device::any, Mode::deep);
}

/// Runs one group, in which `to` is a part of `from` that begins at the int `start`. The barriers between the turns
/// order no write to global memory, but they do decide which access comes second.
Result run_in_turns(const std::vector<std::string>& turns, bool is_written = true) {
  std::string source =
      "kernel void k(global int* from, global int* to, global int* out, int start) { const int id = get_global_id(0);";
  for (const std::string& turn : turns) source += "\n" + turn + "; barrier(CLK_LOCAL_MEM_FENCE);";
  source += "}";
  return run({.mode = Mode::deep}, [&](Session& cl) {
    const size_t origin = cl.base_alignment();
    cl_mem whole = is_written ? cl.ints(origin) : cl.buffer(origin * sizeof(int));
    const int start = static_cast<int>(origin / sizeof(int));
    cl.launch(with(cl.kernel("k", source.c_str()), whole, cl.sub_buffer(whole, origin, 32), cl.ints(4), start),
              {.global = 4, .local = 4});
    cl.finish();
  });
}

TEST(DeepRaces, OneThatAReadFindsIsAboutTheAliasThatWasWritten) {
  EXPECT_THAT(run_in_turns({"if (id == 0) to[2] = 1", "if (id == 1) out[0] = from[start + 2]"}),
              ::testing::AllOf(HasOnlyWarning({{"arg_name", "to"}, {"offset", "8"}, {"buffer_size", "32"}}),
                               Logs({"That memory can also be reached through from (argument 0)."})));
}

TEST(DeepRaces, OneThatBothAliasesFindIsReportedOnce) {
  if (std::getenv("CLSAN_TEST_PLATFORM")) skip("On a GPU all the writes come first, so only the read finds the race.");
  for (const char* afterwards : {"", "if (id == 3) from[0] = 1"}) {
    EXPECT_THAT(run_in_turns({"to[id] = 1;\nout[id] = from[start + (id ^ 1)]", afterwards}),
                HasOnlyError({{"kind", "data-race"}, {"arg_name", "to"}, {"line", "2"}, {"other_line", "3"}}));
  }
}

TEST(DeepRaces, OneThroughAnAliasExplainsAReadOfUnwrittenMemory) {
  EXPECT_THAT(run_in_turns({"if (id == 1 && from[start] > 0) out[0] = 1; if (id == 0) to[0] = 1"}, false),
              HasOnlyError({{"kind", "data-race"}, {"arg_name", "to"}}));
}

TEST(DeepRaces, OfPointersIntoOneAllocationTheNearestWriterIsNamed) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_kernel kernel = cl.kernel("k", R"(
      kernel void k(global int* low, global int* high, global int* to, global const int* from) {
        if (get_global_id(0) == 0) low[0] = high[0] = to[1] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_global_id(0) == 1) high[1] = from[1];
      })");
    int* const all = static_cast<int*>(cl.svm(64 * sizeof(int)));
    cl.launch(with(kernel, Svm{all}, Svm{all + 32}, Svm{all + 16}, Svm{all + 16}), {.global = 2, .local = 2});
    cl.finish();
  });
  EXPECT_THAT(result, ::testing::AllOf(HasOnlyWarning({{"arg_name", "to"}}), Logs({"reached through from"}),
                                       ::testing::Not(Logs({"reached through high"}))));
}

TEST(DeepRaces, WorkItemsAreNamedInThreeDimensions) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_kernel kernel = with(cl.kernel("k", R"(kernel void k(global int* g) {
      const int at = get_global_id(0) * 100 + get_global_id(1) * 10 + get_global_id(2);
      if (at == 312) g[0] = 1;
      if (at == 454) g[1] = g[0]; })"),
                            cl.ints(2));
    const std::array<size_t, 3> offset{1, 0, 1};
    const std::array<size_t, 3> global{4, 6, 4};
    const std::array<size_t, 3> local{2, 3, 2};
    must(clEnqueueNDRangeKernel(cl.queue, kernel, 3, offset.data(), global.data(), local.data(), 0, nullptr, nullptr));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"work_item", "[3,1,2]"}, {"other_work_item", "[4,5,4]"}}));
}

TEST(DeepRaces, EqualValuesAreAWarning) {
  EXPECT_THAT(run_body("g[0] = 7; g[100 + id] = g[0];"),
              HasOnlyWarning({{"kind", "data-race"}, {"message", Mentions({"same value"})}}));
}

TEST(DeepRaces, TheLastGroupToArriveIsAWarning) {
  EXPECT_THAT(run_body(R"(
    if (lane == 0) {
      g[1 + id / 4] = id;
      const int ticket = atomic_inc(g);
      if (ticket == 1) for (int i = 1; i < 3; i++) g[9] += g[i];
    })"),
              HasOnlyWarning({{"kind", "data-race"}}));
}

TEST(DeepRaces, ACompareAndSwapLoopIsClean) {
  EXPECT_THAT(run_body("int old; do old = g[0]; while (atomic_cmpxchg(g, old, old + id) != old);"), IsClean());
}

TEST(DeepRaces, TheyCanBeSwitchedOffAlone) {
  EXPECT_THAT(run_body("g[0] = l[lane] + id;", {"races=0"}), HasOnlyError({{"kind", "uninit-read"}}));
  EXPECT_THAT(run_body("g[0] = l[lane] + id;", {"uninit-reads=0"}), HasOnlyError({{"kind", "data-race"}}));
}

TEST(DeepRaces, LaunchesDoNotRaceWithEachOther) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    cl_kernel kernel =
        cl.kernel("k", "kernel void k(global int* g, int turn) { g[(get_global_id(0) + turn) % 8] += 1; }");
    cl_mem cells = cl.ints(8);
    for (int turn = 0; turn < 300; ++turn) cl.launch(with(kernel, cells, turn), kTwoGroups);
    require(cl.read(cells, 8) == std::vector(8, 300));
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

TEST(DeepRaces, ABufferWhoseCellsDoNotFitDropsToPreciseAlone) {
  const Conditions tight{
      .device = Device::generic_mock, .mode = Mode::deep, .environment = {{"MOCK_FAIL_ABOVE", "6000000"}}};
  const Result result = run(tight, [](Session& cl) {
    cl_kernel kernel =
        cl.kernel("k", "kernel void k(global int* large, global int* small) { *large = *small = get_global_id(0); }");
    cl.launch(with(kernel, cl.ints(1 << 20), cl.ints(1)), kTwoGroups);
    cl.finish();
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "data-race"}, {"arg_name", "small"}}),
                            HasNote({{"message", Mentions({"no room", "large"})}})));
}

TEST(DeepRaces, ASubGroupBarrierOrdersOnlyItsSubGroup) {
  const std::string source = R"(
    kernel void k(global int* g, int over) {
      local int tile[128];
      const int lane = get_local_id(0);
      tile[lane] = lane;  //> data-race; other_line=7
      sub_group_barrier(CLK_LOCAL_MEM_FENCE);
      g[lane] = tile[lane ^ (over ? 64 : 1)];
    })";
  const auto program = [&](Session& cl, int over) {
    cl.need(CL_DEVICE_MAX_NUM_SUB_GROUPS, ~cl_bitfield{1});
    cl_kernel kernel = cl.own(make(clCreateKernel, cl.program(source.c_str(), "-cl-std=CL3.0"), "k"), clReleaseKernel);
    cl.launch(with(kernel, cl.ints(128), over), {.global = 128, .local = 128});
  };
  expect_marked_findings(source, program, Device::any, Mode::deep);
}

}  // namespace
}  // namespace clsan::testing
