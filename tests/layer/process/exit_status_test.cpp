#include <sys/wait.h>
#include <unistd.h>
#include <cstdlib>

#include "harness/harness.h"

namespace clsan::testing {
namespace {

void overflow(Session& cl) {
  cl.launch(with(cl.kernel("poke"), cl.ints(100), cl_long{100}));
  cl.finish();
}

void leak(Session& cl) { make(clCreateBuffer, cl.context, CL_MEM_READ_WRITE, 4, nullptr); }

// The rules are the same under the command and with the layer alone.
class Status : public ::testing::TestWithParam<Wrapping> {
 protected:
  static Result run_with(std::vector<std::string> options, const Program& program) {
    return run({.wrapping = GetParam(), .options = std::move(options)}, program);
  }
};
INSTANTIATE_TEST_SUITE_P(, Status, ::testing::Values(Wrapping::command, Wrapping::layer),
                         [](const auto& test) { return test.param == Wrapping::command ? "Command" : "LayerAlone"; });

TEST_P(Status, ErrorTurnsZeroIntoSixtySix) { EXPECT_THAT(run_with({}, overflow), ExitsWith(66)); }

TEST_P(Status, OptionChoosesTheCode) { EXPECT_THAT(run_with({"error-exitcode=9"}, overflow), ExitsWith(9)); }

TEST_P(Status, CodeOfZeroLeavesItAlone) {
  EXPECT_THAT(run_with({"error-exitcode=0"}, overflow), AllOf(ExitsWith(0), HasFindings(1)));
}

TEST_P(Status, ProgramsOwnFailureIsKept) {
  const Result result = run_with({}, [](Session& cl) {
    overflow(cl);
    std::exit(3);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(3), HasFinding({{"kind", "oob-write"}})));
}

TEST_P(Status, WarningCountsOnlyUnderStrict) {
  EXPECT_THAT(run_with({}, leak), AllOf(ExitsWith(0), HasFindings(1)));
  EXPECT_THAT(run_with({"strict=1"}, leak), ExitsWith(66));
  EXPECT_THAT(run_with({"strict=1"}, [](Session&) {}), IsClean());
}

TEST_P(Status, ChangingItLosesNoBufferedOutputAndSkipsNoExitHandler) {
  const Result result = run_with({}, [](Session& cl) {
    std::atexit([] { std::fputs(" and handler", stdout); });
    overflow(cl);
    std::fputs("buffered", stdout);
  });
  EXPECT_THAT(result, AllOf(ExitsWith(66), Prints("buffered and handler")));
}

TEST_P(Status, ForkedChildDoesNotInheritItsParentsErrors) {
  const Result result = run_with({}, [](Session& cl) {
    overflow(cl);
    const pid_t child = fork();
    if (child == 0) std::exit(0);
    int status = -1;
    waitpid(child, &status, 0);
    show("child", status);
  });
  EXPECT_THAT(result, AllOf(HasOnlyError({{"kind", "oob-write"}}), Prints("child=0\n")));
}

TEST_P(Status, HaltOnErrorStopsAtTheFirst) {
  const Result result = run_with({"halt-on-error=1"}, [](Session& cl) {
    overflow(cl);
    show("went on", 1);
  });
  EXPECT_THAT(result, AllOf(HasFindings(1), Prints(""), ::testing::Not(ExitsWith(0))));
}

TEST_P(Status, UnknownOptionStopsTheRunAndNamesTheNearest) {
  const Result result = run_with({"redzon=4096"}, [](Session&) { show("ran", 1); });
  EXPECT_THAT(result, AllOf(Logs({"redzone"}), Prints(""), ::testing::Not(ExitsWith(0))));
}

}  // namespace
}  // namespace clsan::testing
