#include "harness/harness.h"

namespace clsan::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::Not;

std::string position(unsigned line) { return "report_content_test.cpp:" + std::to_string(line); }

void round_up_the_global_size(Session& cl) {
  cl.launch(with(cl.kernel("fill"), cl.ints(1000), 0x41424344), {.global = 1024});
  cl.finish();
}

class ReportContent : public ::testing::TestWithParam<Mode> {
 protected:
  static Result run(const Program& program, std::vector<std::string> options = {}) {
    return testing::run({.mode = GetParam(), .options = std::move(options)}, program);
  }
};
INSTANTIATE_TEST_SUITE_P(, ReportContent, ::testing::Values(Mode::fast, Mode::precise), mode_name);

TEST_P(ReportContent, HintDoesTheArithmetic) {
  EXPECT_THAT(run(round_up_the_global_size), HasOnlyError({{"hint", Mentions({"1024", "1000", "int"})}}));
}

TEST(RedZoneReport, TextGivesTheKindTheNamesAndTheRangeHit) {
  const Result result = run({.mode = Mode::fast}, round_up_the_global_size);
  EXPECT_THAT(result, Logs({"clsan: error:", "[oob-write]", "fill", "out", "4000", "hint:", "1 error"}));
  EXPECT_THAT(result.err, ContainsRegex("409[56]"));
  EXPECT_THAT(result, Prints(""));
}

TEST(RedZoneReport, TextShowsTheBytesWritten) {
  EXPECT_THAT(run({.mode = Mode::fast}, round_up_the_global_size).err,
              ContainsRegex("44 ?43 ?42 ?41|41424344|1094861636"));
}

TEST_P(ReportContent, StacksGiveTheLinesOfCreationAndLaunch) {
  constexpr unsigned kLine = __LINE__;
  const Result result = run([](Session& cl) {
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_READ_WRITE, 400, nullptr, nullptr);
    cl_kernel poke = with(cl.kernel("poke"), cl.own(buffer, clReleaseMemObject), cl_long{100});
    const size_t global = 1;
    must(clEnqueueNDRangeKernel(cl.queue, poke, 1, nullptr, &global, nullptr, 0, nullptr, nullptr));
    cl.finish();
  });
  EXPECT_THAT(result, Logs({position(kLine + 2), position(kLine + 5)}));
  EXPECT_THAT(result, HasOnlyError({{"stacks", Mentions({"report_content_test.cpp", std::to_string(kLine + 2)})}}));
  EXPECT_THAT(result, Not(Logs({"libclsan.so"})));
}

TEST_P(ReportContent, RepeatsAtOneSiteAreOneFinding) {
  const Result result = run([](Session& cl) {
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{100});
    for (int i = 0; i < 37; ++i) {
      cl.launch(poke);
      cl.finish();
    }
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"launch", 1}}), HasSummary({{"errors", 1}, {"launches", 37}})));
}

TEST_P(ReportContent, CleanRunPrintsOneSummaryLine) {
  const Result result = run([](Session& cl) {
    cl_kernel fill = with(cl.kernel("fill"), cl.ints(100), 1);
    for (int i = 0; i < 3; ++i) cl.launch(fill, {.global = 100});
    cl.finish();
  });
  const char* mode = GetParam() == Mode::fast ? "fast" : "precise";
  EXPECT_THAT(result, HasSummary({{"mode", mode}, {"errors", 0}, {"warnings", 0}, {"launches", 3}}));
  EXPECT_THAT(result.err, ::testing::MatchesRegex("clsan: [^\n]*\n"));
  EXPECT_THAT(result, AllOf(IsClean(), Prints("")));
}

TEST_P(ReportContent, LogFileTakesTheTextFromStandardError) {
  const TempFolder folder;
  const Result result = run(round_up_the_global_size, {"log-file=" + (folder / "text.log").string()});
  EXPECT_THAT(read_file(folder / "text.log"), Mentions({"[oob-write]"}));
  EXPECT_THAT(result, Not(Logs({"[oob-write]"})));
}

TEST_P(ReportContent, ArgumentIsNamedInAProgramLoadedFromABinary) {
  const Result result = run([](Session& cl) {
    cl_program built = cl.program();
    const auto size = ask<size_t>(clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(size);
    const unsigned char* bytes = binary.data();
    must(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr));
    cl_program loaded =
        cl.own(make(clCreateProgramWithBinary, cl.context, 1, &cl.device, &size, &bytes, nullptr), clReleaseProgram);
    must(clBuildProgram(loaded, 0, nullptr, nullptr, nullptr, nullptr));
    cl.launch(with(cl.own(make(clCreateKernel, loaded, "poke"), clReleaseKernel), cl.ints(100), cl_long{100}));
    cl.finish();
  });
  EXPECT_THAT(result, HasOnlyError({{"kernel", "poke"}, {"arg_name", "target"}}));
}

}  // namespace
}  // namespace clsan::testing
