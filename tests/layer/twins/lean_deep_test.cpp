// A busy kernel on a GPU moves to a deep twin that is lean. A fault that
// happens only once there must be named, and one that recurs must be told in full.

#include "harness/busy_kernels.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

constexpr const char* kIndependent = R"(
  typedef struct { char tag; float value; } Tagged;
  float twice(global const half* halves, int at) { return 2 * vload_half(at, halves); }
  kernel void k(int armed, global int* out, global half* halves, global uchar4* pixels, global Tagged* tagged,
                global int* fresh, global int* counter) {
    const int id = get_global_id(0);
    const int old = out[armed == 1 && id == 6 ? 7 : id];
    out[id] = id;
    if (armed == 2) out[8] = id;
    vstore_half(twice(halves, armed == 3 && id == 6 ? 7 : id), id, halves);
    if (id % 2 == 0) pixels[id / 2].xz = old;
    if (id % 2 == 1) pixels[id / 2].yw = id;
    if (armed == 4 && id == 1) pixels[0].z = 1;
    tagged[id] = tagged[8];
    const int maybe = fresh[id];
    tagged[id].value += armed == 5 && id == 6 ? maybe : 0;
    if (armed == 6 && id == 6) fresh[8] += 1;
    atomic_inc(counter);
    if (armed == 7 && id == 6) out[id] = *counter;
    if (armed == 8 && id == 6) out[9] = 1;
    fresh[9 + id] = id;
    out[id] += fresh[9 + id];
  })";
constexpr Launch kTwoGroups{.global = 8, .local = 4};

Result run_lean_deep(int armed, bool recurs = false) {
  const auto program = [&](Session& cl) {
    // Offsets must count from the argument, wherever it lies in its buffer.
    const size_t origin = cl.base_alignment();
    cl_mem out = cl.sub_buffer(cl.ints(origin), origin, 9 * sizeof(int));
    cl_mem fresh = cl.sub_buffer(cl.buffer(2 * origin), origin, 17 * sizeof(int));
    cl_kernel kernel =
        with(cl.kernel("k", kIndependent), 0, out, cl.ints(4), cl.ints(4), cl.ints(18), fresh, cl.ints(1));
    launch_until_lean_and_once_more(cl, kernel, kTwoGroups, armed);
    if (recurs) cl.launch(kernel, kTwoGroups);
    cl.finish();
  };
  return run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep);
}

TEST(LeanDeepTwin, IsSilentOnNeighbouringHalvesAndLanes) {
  EXPECT_THAT(run_lean_deep(0), AllOf(IsClean(), RanOnlyTwins()));
}

TEST(LeanDeepTwin, NamesARaceThatHappensOnce) {
  const auto has_race = [](const char* argument, const char* offset) {
    return AllOf(HasOnlyError({{"kind", "data-race"}, {"arg_name", argument}, {"offset", offset}}), IsFromLeanTwin());
  };
  EXPECT_THAT(run_lean_deep(1), has_race("out", "28"));
  EXPECT_THAT(run_lean_deep(3), has_race("halves", "14"));
  EXPECT_THAT(run_lean_deep(7), has_race("counter", "0"));
}

TEST(LeanDeepTwin, OnlyWarnsOfWritesThatMayBeEqual) {
  EXPECT_THAT(run_lean_deep(2), AllOf(HasOnlyWarning({{"kind", "data-race"}, {"line", "9"}}), IsFromLeanTwin()));
  EXPECT_THAT(run_lean_deep(4), HasOnlyWarning({{"kind", "data-race"}, {"arg_name", "pixels"}}));
}

TEST(LeanDeepTwin, LeavesARaceThatRecursToAFullTwin) {
  EXPECT_THAT(run_lean_deep(2, true),
              AllOf(HasFindings(2), HasFinding({{"severity", "error"}, {"line", "9"}, {"other_line", "9"}})));
}

TEST(LeanDeepTwin, FindsUsesOfUnwrittenValues) {
  EXPECT_THAT(run_lean_deep(5),
              HasOnlyError({{"kind", "uninit-read"}, {"line", "15"}, {"arg_name", "fresh"}, {"offset", "24"}}));
  EXPECT_THAT(run_lean_deep(6), HasOnlyError({{"kind", "uninit-read"}, {"line", "17"}, {"offset", "32"}}));
}

TEST(LeanDeepTwin, ChecksBounds) {
  EXPECT_THAT(run_lean_deep(8), AllOf(HasOnlyError({{"kind", "oob-write"}, {"line", "20"}}), IsFromLeanTwin()));
}

constexpr const char* kBytesAndWords = R"(
  kernel void cast(int armed, global int* words) {
    ((global char*)words)[armed ? 0 : get_global_id(0)] += 1;
  }
  kernel void two(int armed, global int* words, global char* bytes) {
    const int id = get_global_id(0);
    words[id] = 1;
    bytes[armed ? 4 * (id ^ 1) + 3 : 32 + id] += 1;
  })";

TEST(LeanDeepTwin, FollowsTheBytesOfABufferOfWords) {
  const auto run_cast = [](int armed) {
    const auto program = [&](Session& cl) {
      launch_until_lean_and_once_more(cl, with(cl.kernel("cast", kBytesAndWords), 0, cl.ints(2)), kTwoGroups, armed);
    };
    return run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep);
  };
  EXPECT_THAT(run_cast(0), IsClean());
  EXPECT_THAT(run_cast(1), AllOf(HasFinding({{"kind", "data-race"}, {"line", "3"}}), IsFromLeanTwin()));
}

TEST(LeanDeepTwin, IsNotGivenOneBufferUnderTwoTypes) {
  const auto program = [](Session& cl) {
    cl_mem both = cl.ints(10);
    launch_until_lean_and_once_more(cl, with(cl.kernel("two", kBytesAndWords), 0, both, both), kTwoGroups);
  };
  EXPECT_THAT(run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep),
              AllOf(HasFinding({{"kind", "data-race"}, {"line", "7"}, {"other_line", "8"}}), RanOnlyTwins()));
}

TEST(LeanDeepTwin, ServesAKernelThatCallsAnotherAndTheOneThatIsCalled) {
  constexpr const char* kNested = R"(
    kernel void inner(int armed, global short* out) { out[armed ? 0 : get_global_id(0)] += 1; }
    kernel void outer(int armed, global short* out) { inner(armed, out); })";
  for (const char* name : {"outer", "inner"}) {
    const auto program = [&](Session& cl) {
      launch_until_lean_and_once_more(cl, with(cl.kernel(name, kNested), 0, cl.ints(4)), kTwoGroups);
    };
    EXPECT_THAT(run_on_a_gpu(program, {"trust-repeats=0"}, Mode::deep),
                AllOf(HasFinding({{"kind", "data-race"}, {"line", "2"}, {"launch", "41"}}), IsFromLeanTwin()));
  }
}

TEST(LeanDeepTwin, KnowsAGenericPointerIntoAFullBufferOfBytesWithoutRaces) {
  constexpr const char* kGeneric = R"(
    void put(char* to, char value) { *to = value; }
    kernel void k(int armed, global char* out, global const char* fresh) {
      put(out + get_global_id(0), armed ? fresh[0] : 0);
    })";
  const auto program = [&](Session& cl) {
    cl.need(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 1);
    cl_kernel kernel = cl.own(make(clCreateKernel, cl.program(kGeneric, "-cl-std=CL3.0"), "k"), clReleaseKernel);
    launch_until_lean_and_once_more(cl, with(kernel, 0, cl.ints(2), cl.buffer(1)), kTwoGroups);
  };
  EXPECT_THAT(run_on_a_gpu(program, {"trust-repeats=0", "races=0"}, Mode::deep),
              HasOnlyError({{"kind", "uninit-read"}, {"arg_name", "fresh"}}));
}

}  // namespace
}  // namespace clsan::testing
