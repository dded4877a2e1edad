// A driver may choose another sub-group size for a twin than the one that it told the program of.

#include "harness/harness.h"
#include "harness/marks.h"

namespace clsan::testing {
namespace {

Conditions where_size_is(const char* habit) {
  // The mock reads the size from the source, which a cached binary lacks.
  return {.device = Device::generic_mock,
          .mode = Mode::precise,
          .options = {"cache-size=0"},
          .environment = {{"MOCK_SUB_GROUP_SIZE", habit}}};
}

void compare_sizes(Session& cl) {
  cl.need(CL_DEVICE_MAX_NUM_SUB_GROUPS, ~cl_bitfield{0});
  cl_program program = cl.program(R"(
    uint width(void) { return get_max_sub_group_size(); }
    kernel void measure(global uint* out);
    kernel void measure(global uint* out) { out[get_global_id(0)] = width(); })",
                                  "-cl-std=CL3.0");
  cl_mem out = cl.ints(64);
  cl_kernel measure = with(cl.own(make(clCreateKernel, program, "measure"), clReleaseKernel), out);
  const size_t group = 64;
  const auto told = ask<size_t>(clGetKernelSubGroupInfo, measure, cl.device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                sizeof group, &group);
  cl.launch(measure, {.global = group, .local = group});
  require(static_cast<size_t>(cl.read(out, 1)[0]) == told);
}

TEST(SubGroupSize, IsTheSameInEachTwinOnARealDriver) {
  for (const Mode mode : {Mode::precise, Mode::deep}) {
    EXPECT_THAT(run({.mode = mode}, compare_sizes), AllOf(IsClean(), RanOnlyTwins()));
  }
}

TEST(SubGroupSize, IsRequiredOfTheTwin) {
  EXPECT_THAT(run(where_size_is("as-required"), compare_sizes), AllOf(IsClean(), RanOnlyTwins()));
}

TEST(SubGroupSize, ThatDiffersAllTheSameCostsTheTwin) {
  EXPECT_THAT(run(where_size_is("regardless"), compare_sizes),
              AllOf(IsClean(), HasNote({{"kernel", "measure"}, {"message", Mentions({"no twin", "8", "32"})}}),
                    HasSummary({{"launches_instrumented", 0}})));
}

TEST(SubGroupSize, DoesNotMatterToAKernelWithoutSubGroups) {
  const Result result = run(where_size_is("regardless"), [](Session& cl) {
    cl.launch(with(cl.kernel("one", "kernel void one(global int* out) { *out = 1; }"), cl.ints(1)));
  });
  EXPECT_THAT(result, AllOf(IsClean(), RanOnlyTwins()));
}

}  // namespace
}  // namespace clsan::testing
