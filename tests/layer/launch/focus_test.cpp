#include <thread>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::Not;

void overflow_in_poke_and_prod(Session& cl) {
  cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100}));
  cl.launch(with(cl.kernel("prod"), cl.ints(100), cl_long{100}));
  cl.finish();
}

class Focus : public ::testing::TestWithParam<Mode> {
 protected:
  static Result run_with(std::vector<std::string> options, const Program& program) {
    return run({.mode = GetParam(), .options = std::move(options)}, program);
  }
};
INSTANTIATE_TEST_SUITE_P(, Focus, ::testing::Values(Mode::fast, Mode::precise), mode_name);

TEST_P(Focus, AGlobThatMatchesNothingIsPointedOut) {
  EXPECT_THAT(run_with({"kernels=typo"}, overflow_in_poke_and_prod),
              HasNote({{"message", Mentions({"Every launch was excluded"})}}));
}

TEST_P(Focus, OnlyTheChosenKernelsAreCheckedAndTheRestAreCounted) {
  const int instrumented = GetParam() == Mode::precise ? 1 : 0;
  EXPECT_THAT(run_with({"kernels=fill, p[a-o]*"}, overflow_in_poke_and_prod),
              AllOf(HasOnlyError({{"kernel", "poke"}}), Logs({", 1 excluded\n"}),
                    HasSummary({{"launches", 2}, {"launches_excluded", 1}, {"launches_instrumented", instrumented}})));
}

TEST_P(Focus, ExclusionWinsOverChoice) {
  EXPECT_THAT(run_with({"kernels=p*", "exclude-kernels=po?e"}, overflow_in_poke_and_prod),
              HasOnlyError({{"kernel", "prod"}}));
}

TEST_P(Focus, ExcludedKernelComputesAsBeforeAndPassesStrict) {
  const Result result = run_with({"exclude-kernels=fill", "strict=1"}, [](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl.launch(with(cl.kernel("fill"), buffer, 7), {.global = 101});
    cl.launch(with(cl.kernel("poke"), buffer, cl_long{0}));
    show("last", cl.read(buffer, 100).back());
  });
  EXPECT_THAT(result, AllOf(IsClean(), Prints("last=7\n"), Not(HasNote())));
}

TEST(KernelGlobs, GlobInAnotherSyntaxIsRefused) {
  EXPECT_THAT(run({.options = {"kernels=poke|prod"}}, overflow_in_poke_and_prod),
              AllOf(ExitsWith(2), Logs({"commas"})));
}

class ExcludedWriter : public FastOnEachDevice {};
INSTANTIATE_TEST_SUITE_P(, ExcludedWriter, each_device(), device_name);

TEST_P(ExcludedWriter, NeitherFramesNorHidesTheOtherWritersOfItsBuffer) {
  const Result result = run({.options = {"exclude-kernels=poke,poke_byte"}}, [](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_kernel poke = with(cl.kernel("poke"), buffer, cl_long{100});
    cl_kernel poke_byte = with(cl.kernel("poke_byte"), buffer, cl_long{-1}, cl_uchar{0});
    cl_kernel fill = with(cl.kernel("fill"), buffer, 1);
    for (int round = 0; round < 300; ++round) {
      for (cl_kernel kernel : {poke, poke_byte, fill}) cl.launch(kernel);
    }
    cl.launch(with(cl.kernel("prod"), buffer, cl_long{105}));
    cl.launch(poke);
    cl.unmap(buffer, cl.map(buffer, 0, 400));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "prod"}, {"offset", 420}}));
}

TEST_P(ExcludedWriter, DoesNotFrameAKernelInAnotherQueue) {
  const Result result = run({.options = {"exclude-kernels=poke", "dependencies=0"}}, [](Session& cl) {
    cl_mem buffer = cl.ints(100);
    cl_command_queue other = cl.new_queue();
    cl.launch(with(cl.kernel("poke"), buffer, cl_long{100}), {.queue = other});
    must(clFlush(other));
    std::this_thread::sleep_for(std::chrono::milliseconds{200});
    cl.launch(with(cl.kernel("fill"), buffer, 1));
    cl.finish();
    must(clFinish(other));
  });
  EXPECT_THAT(result, IsClean());
}

TEST(ExcludedKernel, ThatKillsTheDeviceIsStillNamed) {
  const Result result = run({.device = Device::nvidia_mock,
                             .mode = Mode::fast,
                             .options = {"exclude-kernels=poke"},
                             .environment = {{"MOCK_FAULT_KERNEL", "poke"}}},
                            [](Session& cl) {
                              cl_mem buffer = cl.ints(100);
                              cl.launch(with(cl.kernel("fill"), buffer, 1));
                              cl.launch(with(cl.kernel("poke"), buffer, cl_long{0}));
                              clFinish(cl.queue);
                            });
  EXPECT_THAT(result, HasFinding({{"kind", "device-fault"}, {"kernel", "poke"}}));
}

}  // namespace
}  // namespace clsan::testing
