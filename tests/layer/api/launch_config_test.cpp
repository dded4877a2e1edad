#include "harness/harness.h"

namespace clsan::testing {
namespace {

constexpr const char* kFixedGroup =
    "kernel __attribute__((reqd_work_group_size(16, 1, 1))) void fixed(global int* out) { out[get_global_id(0)] = 1; }";

Program filling(size_t global, size_t local) {
  return [=](Session& cl) {
    show("status", cl.try_launch(with(cl.kernel("fill"), cl.ints(global), 1), {.global = global, .local = local}));
    cl.finish();
  };
}

TEST(LaunchConfig, GroupSizeMustDivideTheGlobalSize) {
  const Result result = run(filling(1000, 64));
  EXPECT_THAT(result,
              HasOnlyError({{"kind", "launch-config"}, {"kernel", "fill"}, {"message", Mentions({"1000", "64"})}}));
  EXPECT_THAT(result, Prints("status=" + std::to_string(CL_INVALID_WORK_GROUP_SIZE) + "\n"));
  EXPECT_THAT(run(filling(1024, 64)), AllOf(IsClean(), Prints("status=0\n")));
}

TEST(LaunchConfig, GroupMustFitTheDevice) {
  EXPECT_THAT(run(filling(65536, 65536)), HasOnlyError({{"kind", "launch-config"}, {"message", Mentions({"65536"})}}));
}

TEST(LaunchConfig, GroupMustBeTheOneThatTheKernelRequires) {
  const auto in_groups_of = [](size_t local) {
    return [=](Session& cl) {
      cl.try_launch(with(cl.kernel("fixed", kFixedGroup), cl.ints(64)), {.global = 64, .local = local});
      cl.finish();
    };
  };
  EXPECT_THAT(run(in_groups_of(32)), HasOnlyError({{"kind", "launch-config"}, {"message", Mentions({"16", "32"})}}));
  EXPECT_THAT(run(in_groups_of(16)), IsClean());
}

TEST(LaunchConfig, ThereAreAtMostThreeDimensions) {
  const Result result = run([](Session& cl) {
    const size_t global[] = {1, 1, 1, 1};
    cl_kernel fill = with(cl.kernel("fill"), cl.ints(1), 1);
    require(clEnqueueNDRangeKernel(cl.queue, fill, 4, nullptr, global, nullptr, 0, nullptr, nullptr) ==
            CL_INVALID_WORK_DIMENSION);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "launch-config"}, {"kernel", "fill"}}));
}

TEST(LaunchConfig, LocalMemoryMustFitTheDevice) {
  const Result result = run([](Session& cl) {
    const auto available = ask<cl_ulong>(clGetDeviceInfo, cl.device, CL_DEVICE_LOCAL_MEM_SIZE);
    cl.try_launch(with(cl.kernel("reverse_groups"), cl.ints(64), Local{2 * available}), {.global = 64, .local = 64});
    clFinish(cl.queue);
  });
  EXPECT_THAT(result, HasOnlyError({{"kind", "launch-config"}, {"kernel", "reverse_groups"}}));
}

}  // namespace
}  // namespace clsan::testing
