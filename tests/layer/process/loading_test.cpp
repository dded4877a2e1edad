#include <sstream>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

void overflow_in_the_second_of_two_launches(Session& cl) {
  cl_kernel poke = cl.kernel("poke");
  cl_mem buffer = cl.ints(100);
  cl.launch(with(poke, buffer, cl_long{99}));
  cl.launch(with(poke, buffer, cl_long{100}));
  cl.finish();
}

Result run_beside(Wrapping wrapping, const std::string& layers) {
  return run({.wrapping = wrapping, .environment = {{"OPENCL_LAYERS", layers}}},
             overflow_in_the_second_of_two_launches);
}

std::string clsan_layer() { return built("lib/libclsan.so"); }
std::string counting_layer() { return built("tests/mock/libclsan_counting_layer.so"); }

ResultMatcher FindsTheOverflow() { return HasOnlyError({{"kind", "oob-write"}, {"kernel", "poke"}, {"launch", 2}}); }

std::string inspect(std::vector<std::string> command) {
  command.push_back(clsan_layer());
  const Outcome outcome = run_process({.arguments = command});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

TEST(Loading, WorksThroughTheEnvironmentAlone) {
  EXPECT_THAT(run({.wrapping = Wrapping::layer}, overflow_in_the_second_of_two_launches), FindsTheOverflow());
}

TEST(Loading, LayerAboveSeesOnlyTheProgramsLaunches) {
  EXPECT_THAT(run_beside(Wrapping::layer, clsan_layer() + ":" + counting_layer()),
              AllOf(FindsTheOverflow(), Logs({"counting layer: 2 launches"})));
}

TEST(Loading, LayerBelowStillSeesLaunches) {
  const Result result = run_beside(Wrapping::layer, counting_layer() + ":" + clsan_layer());
  EXPECT_THAT(result, FindsTheOverflow());
  EXPECT_THAT(result.err, ::testing::ContainsRegex("counting layer: [1-9]"));
}

TEST(Loading, CommandKeepsTheUsersOwnLayer) {
  EXPECT_THAT(run_beside(Wrapping::command, counting_layer()),
              AllOf(FindsTheOverflow(), Logs({"counting layer: 2 launches"})));
}

TEST(Loading, LayerListedTwiceReportsOnce) {
  EXPECT_THAT(run_beside(Wrapping::layer, clsan_layer() + ":" + clsan_layer()), FindsTheOverflow());
}

TEST(Loading, LibraryExportsOnlyTheLoadersEntryPoints) {
  std::istringstream lines(inspect({"nm", "--dynamic", "--defined-only", "--format=just-symbols"}));
  std::vector<std::string> symbols;
  for (std::string line; std::getline(lines, line);) {
    const bool is_call_of_header = line.starts_with("clsan_");
    if (!is_call_of_header) symbols.push_back(line);
  }
  EXPECT_THAT(symbols, ::testing::UnorderedElementsAre("clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties",
                                                       "clDeinitLayer"));
}

TEST(Loading, LibraryNeedsNothingThatCouldClashWithTheProgramsOwn) {
  const std::string needed = inspect({"readelf", "--dynamic"});
  EXPECT_THAT(needed, HasSubstr("libc.so"));
  for (const char* library : {"libspdlog", "libfmt", "libstdc++", "libLLVM", "libOpenCL"}) {
    EXPECT_THAT(needed, Not(HasSubstr(library)));
  }
}

}  // namespace
}  // namespace clsan::testing
