// Twins fit what a device offers: a small stack, no 64-bit atomics, or warps on which the kernel relies.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr size_t kLargestCpuGroup = 4096;

void expect_clean_twins(const Program& program, const std::string& output) {
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run({.mode = mode}, program), AllOf(IsClean(), RanOnlyTwins(), Prints(output)));
}

TEST(TwinStack, LargeStructIsCopiedWithoutATemporary) {
  constexpr const char* source = R"(
    typedef struct { int words[625]; } State;
    kernel void k(global const State* live, global State* saved) { saved[get_global_id(0)] = live[get_global_id(0)]; })";
  expect_clean_twins(
      [](Session& cl) {
        constexpr size_t items = 4 * kLargestCpuGroup;
        std::vector<int> words(items * 625, 7);
        cl_mem live = cl.buffer(words.size() * sizeof(int), CL_MEM_COPY_HOST_PTR, words.data());
        cl_mem saved = cl.ints(words.size());
        cl.launch(with(cl.kernel("k", source), live, saved), {.global = items});
        show("last", cl.read(saved, words.size()).back());
      },
      "last=7\n");
}

TEST(TwinStack, TableOfManyArgumentsIsNotKeptForEachWorkItem) {
  constexpr cl_uint fields = 28;
  std::string parameters;
  std::string sum;
  for (cl_uint field = 0; field < fields; ++field) {
    parameters += ", global const int* f" + std::to_string(field);
    sum += " + f" + std::to_string(field) + "[i]";
  }
  const std::string source =
      "typedef struct { global const int* u; } View; int at(View view, size_t i) { return view.u[i]; }"
      "kernel void k(global int* out" +
      parameters + ") { size_t i = get_global_id(0); View view = {f0}; out[i] = at(view, i)" + sum + "; }";
  expect_clean_twins(
      [&](Session& cl) {
        constexpr size_t items = 16 * kLargestCpuGroup;
        std::vector<int> twos(items, 2);
        cl_mem out = cl.ints(items);
        cl_kernel kernel = with(cl.kernel("k", source.c_str()), out);
        for (cl_uint field = 0; field < fields; ++field)
          must(set_argument(kernel, 1 + field, cl.buffer(items * sizeof(int), CL_MEM_COPY_HOST_PTR, twos.data())));
        cl.launch(kernel, {.global = items});
        show("last", cl.read(out, items).back());
      },
      "last=58\n");
}

constexpr const char* kRacing = R"(kernel void k(global int* g, int over) {
    local int tile[4];
    const int id = get_global_id(0), lane = get_local_id(0);
    tile[lane] = id;  //> data-race; message~local array tile
    if (!over) barrier(CLK_LOCAL_MEM_FENCE);
    g[id] = tile[lane ^ 1];
    if (id == 1 || id == 6) g[8 + id * !over] = id;  //> data-race; arg_name=g; offset=32
    if (over) g[16 + id] = 1;  //> oob-write; offset=64; work_item=[0,0,0]
  })";

Result run_without_64_bit_atomics(Mode mode, int over) {
  return run({.device = Device::generic_mock, .mode = mode, .environment = {{"MOCK_NO_64_BIT_ATOMICS", "1"}}},
             [=](Session& cl) {
               cl_mem out = cl.ints(16);
               cl.launch(with(cl.kernel("k", kRacing), out, over), {.global = 8, .local = 4});
               show("last", cl.read(out, 8).back());
             });
}

TEST(TwinAtomics, CorrectKernelRunsWithout64BitOnes) {
  for (const Mode mode : {Mode::precise, Mode::deep})
    EXPECT_THAT(run_without_64_bit_atomics(mode, 0), AllOf(IsClean(), RanOnlyTwins(), Prints("last=6\n")));
}

TEST(TwinAtomics, FaultsAreFoundWithout64BitOnes) {
  EXPECT_THAT(run_without_64_bit_atomics(Mode::precise, 1),
              HasOnlyError({{"kind", "oob-write"}, {"offset", 64}, {"work_item", "[0,0,0]"}}));
  EXPECT_THAT(run_without_64_bit_atomics(Mode::deep, 1), AllOf(FindsWhatIsMarkedIn(kRacing), RanOnlyTwins()));
}

// The lanes of a warp take turns at each other's sums with no barrier, as OpenMM's force kernels do.
constexpr cl_uint kNvidia = 0x10de;

TEST(TwinWarp, KernelThatReliesOnLockstepKeepsItsResults) {
  constexpr const char* source = R"(kernel void k(global int* out, int rounds) {
      volatile local int sums[64];
      const int id = get_local_id(0), warp = id & ~31;
      sums[id] = 0;
      for (int j = 0; j < rounds; j++) sums[warp + (id + j) % 32] += id + 1;
      out[get_global_id(0)] = sums[id];
    })";
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    if (ask<cl_uint>(clGetDeviceInfo, cl.device, CL_DEVICE_VENDOR_ID) != kNvidia) std::exit(kUnsupported);
    constexpr size_t items = 1 << 16;
    cl_mem out = cl.ints(items);
    cl.launch(with(cl.kernel("k", source), out, 32), {.global = items, .local = 64});
    const std::vector<int> sums = cl.read(out, items);
    long long wrong = 0;
    for (size_t i = 0; i < items; ++i) wrong += sums[i] != (i % 64 < 32 ? 528 : 1552) ? 1 : 0;
    show("wrong", wrong);
  });
  EXPECT_THAT(result, AllOf(RanOnlyTwins(), Prints("wrong=0\n")));
}

/// Each warp marks some lanes in a branch, and counts them by a prefix sum.
constexpr const char* kCountsLanes = R"(kernel void k(global int* out, global const int* in) {
    local int marks[64];
    volatile local int sums[64];
    const int id = get_local_id(0), lane = id % 32;
    int mark = 0;
    if (lane % 3 == 0) {
      #pragma unroll
      for (int k = 0; k < 4; k++) mark |= in[k] == 0 && in[lane] == 0;
    }
    marks[id] = mark;
    mem_fence(CLK_LOCAL_MEM_FENCE);
    sums[id] = marks[id ^ 31];
    for (int step = 1; step < 32; step *= 2) sums[id] += lane >= step ? sums[id - step] : 0;
    out[get_global_id(0)] = sums[id | 31];
  })";

void count_lanes(Session& cl, size_t items) {
  cl_mem out = cl.ints(items);
  cl.launch(with(cl.kernel("k", kCountsLanes), out, cl.ints(32)), {.global = items, .local = 64});
  show("wrong", items - std::ranges::count(cl.read(out, items), 11));
}

TEST(TwinWarp, LanesMeetAgainAfterABranch) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    if (ask<cl_uint>(clGetDeviceInfo, cl.device, CL_DEVICE_VENDOR_ID) != kNvidia) std::exit(kUnsupported);
    count_lanes(cl, 1 << 16);
  });
  EXPECT_THAT(result, AllOf(RanOnlyTwins(), Prints("wrong=0\n")));
}

TEST(TwinWarp, BranchesAtWhichLanesMeetAreStillChecked) {
  const Result result =
      run({.device = Device::nvidia_mock, .mode = Mode::deep}, [](Session& cl) { count_lanes(cl, 64); });
  EXPECT_THAT(result, AllOf(RanOnlyTwins(), HasFinding({{"kind", "data-race"}})));
}

}  // namespace
}  // namespace clsan::testing
