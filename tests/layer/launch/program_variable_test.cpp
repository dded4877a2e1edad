// Each executable has its own copy of a program's variables, so their users must never change between a twin and the
// original. These tests need a driver that has such variables, as PoCL 5.0 has and 3.1 has not.

#include "harness/extensions.h"
#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

constexpr const char* kSource = R"(
  global int total = 0;
  global int* const global where = &total;
  void add(int amount) { total += amount; }

  kernel void advance(global int* now) { *now = ++total; }
  kernel void bump(int amount) { add(amount); }
  kernel void spread(global int* out) { out[get_global_id(0)] = total; }
  kernel void follow(global int* out) { *out = *where; }
  kernel void stage(global int* out) {
    local int tile[32];
    tile[get_local_id(0)] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[31];
  }
  kernel void last_of_many(global int* out, ulong last) { if (get_global_id(0) == last) out[0] = out[1] = total; }
  kernel void apart(global int* out) { *out = 1; })";

constexpr const char* kWithLocalArgument = R"(
  global int total = 0;
  kernel void bump(int amount) { total += amount; }
  kernel void through(global int* out, local int* scratch) { scratch[0] = total; *out = scratch[0]; })";

class Variables {
 public:
  explicit Variables(Session& cl, const char* source = kSource) : cl_(cl) {
    cl.need(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, ~cl_bitfield{0});
    program_ = cl.program(source, "-cl-std=CL3.0");
  }
  cl_kernel operator[](const char* name) const {
    return cl_.own(make(clCreateKernel, program_, name), clReleaseKernel);
  }

 private:
  Session& cl_;
  cl_program program_;
};

Program bumping_and_then(const char* kernel, size_t room, size_t global, size_t local = 0) {
  return [=](Session& cl) {
    const Variables program(cl);
    cl_mem out = cl.ints(room);
    cl.launch(with(program["bump"], 41));
    cl.launch(with(program[kernel], out), {.global = global, .local = local});
    show("seen", cl.read(out, room).back());
  };
}

ResultMatcher SeesTheBump() { return AllOf(IsClean(), Prints("seen=41\n")); }

TEST(ProgramVariable, CountsOnPastTheLaunchAtWhichProofsBegin) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_mem now = cl.ints(1);
    cl_kernel advance = with(Variables(cl)["advance"], now);
    for (int launch = 0; launch < 300; ++launch) cl.launch(advance);
    show("steps", cl.read(now, 1)[0]);
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Prints("steps=300\n")));
}

TEST(ProgramVariable, IsSeenWithAnArgumentThatAnExtensionSets) {
  const Result result = run({.mode = Mode::precise}, [](Session& cl) {
    cl_kernel advance = with(Variables(cl)["advance"], cl.ints(1));
    cl.launch(advance);
    int* now = usm_ints(cl, UsmKind::host, 1);
    cl.launch(with(advance, UsmPointer{cl, now}));
    cl.finish();
    show("steps", *now);
    must(usm_free(cl, now));
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins(), Prints("steps=2\n")));
}

TEST(ProgramVariable, IsSeenByALaunchLargeEnoughForAProofOrAFasterTwin) {
  constexpr size_t kLarge = size_t{1} << 20;
  EXPECT_THAT(run({.mode = Mode::precise}, bumping_and_then("spread", kLarge, kLarge)),
              AllOf(SeesTheBump(), RanOnlyTwins()));
  EXPECT_THAT(run({.mode = Mode::precise}, bumping_and_then("stage", kLarge, kLarge, 32)),
              AllOf(SeesTheBump(), RanOnlyTwins()));
}

TEST(ProgramVariable, IsSharedWithAnExcludedKernelWhileTheOthersAreChecked) {
  const Conditions without_bump{.mode = Mode::precise, .options = {"exclude-kernels=bump"}};
  EXPECT_THAT(run(without_bump, bumping_and_then("spread", 4, 4)),
              AllOf(SeesTheBump(), HasNote({{"message", Mentions({"excluded kernel bump"})}}),
                    HasSummary({{"launches", 2}, {"launches_instrumented", 1}, {"launches_excluded", 1}})));
  EXPECT_THAT(run(without_bump, bumping_and_then("spread", 4, 5)),
              AllOf(HasOnlyError({{"kernel", "spread"}, {"work_item", "[4,0,0]"}}), Prints("seen=41\n")));
}

TEST(ProgramVariable, IsSharedWithAKernelThatReachesItThroughAConstantPointer) {
  EXPECT_THAT(run({.mode = Mode::precise, .options = {"kernels=bump"}}, bumping_and_then("follow", 1, 1)),
              SeesTheBump());
}

TEST(ProgramVariable, StaysInTheOriginalWhenAllItsUsersAreExcluded) {
  EXPECT_THAT(run({.mode = Mode::precise, .options = {"kernels=apart"}}, bumping_and_then("spread", 4, 4)),
              AllOf(SeesTheBump(), Not(HasNote({{"message", Mentions({"runs its twin"})}}))));
}

TEST(ProgramVariable, IsSeenByAKernelThatLeavesNoRoomForADeepTwin) {
  const Result result = run({.mode = Mode::deep}, [](Session& cl) {
    const Variables program(cl, kWithLocalArgument);
    cl_mem out = cl.ints(1);
    cl.launch(with(program["bump"], 41));
    cl.launch(with(program["through"], out,
                   Local{ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_LOCAL_MEM_SIZE) - 128}));
    show("seen", cl.read(out, 1)[0]);
  });
  EXPECT_THAT(result,
              AllOf(SeesTheBump(), HasNote({{"kernel", "bump"}, {"message", Mentions({"no deep twin", "through"})}})));
}

TEST(ProgramVariable, HasDeepTwinsWhereLocalMemoryIsSureToSuffice) {
  EXPECT_THAT(run({.mode = Mode::deep}, bumping_and_then("advance", 1, 64, 64)),
              HasFinding({{"kind", "data-race"}, {"kernel", "advance"}}));
}

TEST(ProgramVariable, IsSeenByADeepLaunchWithTooManyWorkItemsToTellApart) {
  const auto with_room_for = [](size_t cells) {
    return run({.mode = Mode::deep}, [=](Session& cl) {
      constexpr size_t kTooMany = size_t{1} << 29;
      const Variables program(cl);
      cl_mem out = cl.buffer(cells * sizeof(int));
      cl_mem copy = cl.ints(1);
      cl.launch(with(program["bump"], 41));
      cl.launch(with(program["last_of_many"], out, cl_ulong{kTooMany - 1}), {.global = kTooMany});
      // What that launch wrote must count as initialised.
      cl.launch(with(cl.kernel("copy"), out, copy));
      show("seen", cl.read(copy, 1)[0]);
    });
  };
  const auto says_so = HasNote({{"kernel", "last_of_many"}, {"message", Mentions({"too many work-items"})}});
  EXPECT_THAT(with_room_for(2), AllOf(SeesTheBump(), says_so));
  EXPECT_THAT(with_room_for(1), AllOf(HasOnlyError({{"kind", "oob-write"}, {"work_item", "[536870911,0,0]"}}),
                                      Prints("seen=41\n"), says_so));
}

}  // namespace
}  // namespace clsan::testing
