// Calls that some drivers accept and others refuse.

#include <csignal>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

const Conditions kLenient{.device = Device::generic_mock, .mode = Mode::fast, .environment = {{"MOCK_LENIENT", "1"}}};

TEST(LenientDriver, LocalSizeOfZeroIsReportedUnlessTheLaunchIsEmpty) {
  const auto launch = [](size_t global) {
    return run([=](Session& cl) {
      const size_t local = 0;
      clEnqueueNDRangeKernel(cl.queue, with(cl.kernel("fill"), cl.ints(80), 1), 1, nullptr, &global, &local, 0, nullptr,
                             nullptr);
      cl.finish();
    });
  };
  EXPECT_THAT(launch(80), AllOf(HasFindings(1),
                                HasFinding({{"kind", "launch-config"}, {"message", Mentions({"local size is 0"})}})));
  EXPECT_THAT(launch(0), ::testing::Not(HasFinding({{"severity", "warning"}})));
}

TEST(LenientDriver, GroupAboveTheKernelsLimitIsOneWarning) {
  const auto in_groups_of = [](size_t local) {
    return run(kLenient, [=](Session& cl) {
      cl_kernel fill = with(cl.kernel("fill"), cl.ints(1024), 1);
      cl.launch(fill, {.global = 1024, .local = 64});
      cl.launch(fill, {.global = 1024, .local = local});
      cl.launch(fill, {.global = 512, .local = local});
      cl.finish();
    });
  };
  EXPECT_THAT(in_groups_of(512),
              HasOnlyWarning({{"kind", "launch-config"}, {"kernel", "fill"}, {"message", Mentions({"512", "256"})}}));
  EXPECT_THAT(in_groups_of(256), IsClean());
}

TEST(LenientDriver, NvidiasLimitForAKernelIsNotTakenAtItsWord) {
  Conditions nvidia = kLenient;
  nvidia.device = Device::nvidia_mock;
  const Result result = run(nvidia, [](Session& cl) {
    cl.launch(with(cl.kernel("fill"), cl.ints(1024), 1), {.global = 1024, .local = 512});
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(LenientDriver, LocalSizeOfZeroIsReportedBeforeTheDriverSeesIt) {
  const Conditions dying{.device = Device::nvidia_mock, .environment = {{"MOCK_DIES_OF_EMPTY_GROUP", "1"}}};
  const Result result = run(dying, [](Session& cl) {
    const size_t global = 80;
    const size_t local = 0;
    clEnqueueNDRangeKernel(cl.queue, with(cl.kernel("fill"), cl.ints(80), 1), 1, nullptr, &global, &local, 0, nullptr,
                           nullptr);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(128 + SIGFPE), HasFindings(1),
                            HasFinding({{"kind", "launch-config"}, {"message", Mentions({"local size is 0"})}})));
}

TEST(LenientDriver, KernelMayRequireAGroupAboveItsStatedLimit) {
  const Result result = run(kLenient, [](Session& cl) {
    const char* source = "kernel __attribute__((reqd_work_group_size(512, 1, 1))) void wide(global int* p) {}";
    cl.launch(with(cl.kernel("wide", source), cl.ints(1)), {.global = 512, .local = 512});
    cl.finish();
  });
  EXPECT_THAT(result, IsClean());
}

TEST(LenientDriver, EmptyTransferIsAWarningWhateverTheDriverSays) {
  const auto is_explained = HasOnlyWarning({{"kind", "transfer-bounds"}, {"message", Mentions({"0 bytes"})}});
  const Program read = [](Session& cl) {
    char byte = 0;
    clEnqueueReadBuffer(cl.queue, cl.ints(4), CL_TRUE, 0, 0, &byte, 0, nullptr, nullptr);
  };
  const Program copy = [](Session& cl) {
    clEnqueueCopyBuffer(cl.queue, cl.ints(4), cl.ints(4), 0, 0, 0, 0, nullptr, nullptr);
  };
  EXPECT_THAT(run(read), is_explained);
  EXPECT_THAT(run({.device = Device::pocl}, copy), AllOf(is_explained, Logs({"returned CL_INVALID_VALUE"})));
  EXPECT_THAT(run(kLenient, copy), AllOf(is_explained, Logs({"accepted"})));
}

TEST(LenientDriver, MalformedTransferIsAWarningIfAcceptedAndElseAnError) {
  static constexpr size_t kOrigin[] = {0, 0, 0};
  static char host[256];
  using Transfer = std::function<void(Session&, cl_mem, size_t mistake)>;
  const std::pair<Transfer, std::string> cases[] = {
      {[](Session& cl, cl_mem buffer, size_t mistake) {
         clEnqueueCopyBuffer(cl.queue, buffer, buffer, 0, 16 - mistake, 16, 0, nullptr, nullptr);
       },
       "overlap"},
      {[](Session& cl, cl_mem buffer, size_t mistake) {
         clEnqueueFillBuffer(cl.queue, buffer, host, 4, mistake, 16, 0, nullptr, nullptr);
       },
       "pattern of 4 bytes"},
      {[](Session& cl, cl_mem buffer, size_t mistake) {
         const size_t region[] = {8, 2, 1};
         clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, kOrigin, kOrigin, region, 0, 0, 8 - mistake, 0, host, 0,
                                 nullptr, nullptr);
       },
       "row pitch 7"},
      {[](Session& cl, cl_mem, size_t mistake) {
         const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
         const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 4, 4};
         cl_mem image = cl.image(format, description);
         const size_t region[] = {4, 4 + mistake, 1};
         clEnqueueReadImage(cl.queue, image, CL_TRUE, kOrigin, region, 0, 0, host, 0, nullptr, nullptr);
       },
       "4 x 5 x 1"},
  };
  for (const auto& [transfer, text] : cases) {
    const auto with_mistake = [&](size_t mistake) {
      return [&, mistake](Session& cl) {
        transfer(cl, cl.ints(16), mistake);
        cl.finish();
      };
    };
    EXPECT_THAT(run(kLenient, with_mistake(0)), IsClean());
    EXPECT_THAT(run(kLenient, with_mistake(1)),
                HasOnlyWarning({{"kind", "transfer-bounds"}, {"message", Mentions({text})}}));
    EXPECT_THAT(run({.device = Device::pocl}, with_mistake(1)), HasOnlyError({{"message", Mentions({text})}}));
  }
}

}  // namespace
}  // namespace clsan::testing
