#include "report/reporter.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <functional>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "config/session.h"
#include "support/process.h"

namespace clsan::report {
namespace {

using Json = nlohmann::json;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr unsigned kDeadlineSeconds = 60;

Finding error() { return {.kind = Kind::oob_write, .message = "Too far.", .kernel = "square"}; }
Finding warning() { return {.kind = Kind::leak, .severity = Severity::warning, .message = "Kept."}; }

/// Returns the status as a shell gives it.
int run_in_child(const std::function<int()>& program) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kDeadlineSeconds);
    _exit([&]() noexcept { return program(); }());
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int create(const char* name) { return open(name, O_WRONLY | O_CREAT, 0600); }

/// A process has one reporter, so each test's program is a child, with a folder of its own.
class Reporter : public ::testing::Test {
 protected:
  int status_of(const std::function<int()>& program) {
    return run_in_child([&] {
      std::filesystem::current_path(folder_.path());
      dup2(create("stdout"), STDOUT_FILENO);
      dup2(create("stderr"), STDERR_FILENO);
      return program();
    });
  }

  void run(const std::function<void()>& program) {
    EXPECT_EQ(status_of([&] { return program(), 0; }), 0) << file("stderr");
    EXPECT_EQ(file("stdout"), "");
  }

  std::string file(const std::string& name) { return testing::read_file(folder_ / name); }

  std::vector<Json> records(const std::string& name) {
    std::vector<Json> records;
    std::istringstream lines(file(name));
    for (std::string line; std::getline(lines, line);) records.push_back(Json::parse(line));
    return records;
  }

  testing::TempFolder folder_;
};

TEST_F(Reporter, CleanRunPrintsOneLineOnce) {
  run([] {
    start({.mode = config::Mode::fast});
    submit(std::nullopt);
    summarize({.launches = 3});
    summarize({.launches = 4});
  });
  EXPECT_EQ(file("stderr"), "clsan: 0 errors, 0 warnings; 3 launches in fast mode\n");
}

TEST_F(Reporter, RepeatsAreWrittenOnceAndCountedInTheSummary) {
  run([] {
    start({.json = "log"});
    for (int round = 0; round < 100; ++round) {
      submit(error());
      gap(Gap::twins_not_kept, {.values = {"twins"}});
    }
    summarize({});
  });
  EXPECT_EQ(file("stderr"), R"(clsan: error: out-of-bounds write in kernel square [oob-write]
  Too far.
clsan: note: Twins cannot be kept in twins.
clsan: seen 100 times: out-of-bounds write in kernel square [oob-write] (report 1)
clsan: 1 error, 0 warnings; 0 of 0 launches instrumented
)");
  const Json summary = records("log").at(2);
  EXPECT_EQ(summary["errors"], 1);
  EXPECT_EQ(summary["repeats"][0]["occurrences"], 100);
}

TEST_F(Reporter, WarningsFailOnlyUnderStrict) {
  const auto fails = [&](const Finding& finding, bool strict) {
    return status_of([&] {
      start({.strict = strict});
      submit(finding);
      return failed();
    });
  };
  EXPECT_EQ(fails(warning(), false), 0);
  EXPECT_EQ(fails(warning(), true), 1);
  EXPECT_EQ(fails(error(), false), 1);
}

TEST_F(Reporter, CommandHearsOfTheLoadAndOfTheFailure) {
  const config::Session session(folder_.path());
  const auto run_with = [&](const Finding& finding) {
    run([&] {
      setenv(config::kSessionVariable, session.path().c_str(), 1);
      start({});
      submit(finding);
    });
  };
  run_with(warning());
  EXPECT_TRUE(session.reached(config::Milestone::layer_loaded));
  EXPECT_FALSE(session.reached(config::Milestone::failed));
  run_with(error());
  EXPECT_TRUE(session.reached(config::Milestone::failed));
}

TEST_F(Reporter, HaltOnErrorSumsUpAndAborts) {
  const int status = status_of([] {
    start({.halt_on_error = true});
    take_totals_from([] { return Totals{.launches = 7}; });
    submit(warning());
    submit(error());
    return 0;
  });
  EXPECT_EQ(status, 128 + SIGABRT);
  EXPECT_THAT(file("stderr"), EndsWith("clsan: 1 error, 1 warning; 0 of 7 launches instrumented\n"));
}

TEST_F(Reporter, LogFileIsAppendedToInPlaceOfStandardError) {
  testing::write_file(folder_ / "log", "earlier\n");
  run([] {
    start({.log_file = "log"});
    submit(error());
  });
  EXPECT_THAT(file("log"), StartsWith("earlier\nclsan: error:"));
  EXPECT_EQ(file("stderr"), "");
}

TEST_F(Reporter, TextLogThatCannotBeOpenedGivesWayToStandardError) {
  run([] {
    start({.log_file = "missing/log", .json = "log"});
    submit(error());
  });
  EXPECT_THAT(file("stderr"), HasSubstr("missing/log': No such file or directory. Reports go to standard error "
                                        "instead.\nclsan: error:"));
  EXPECT_EQ(records("log").size(), 1);
}

TEST_F(Reporter, JsonLogThatCannotBeOpenedIsMentionedOnStandardErrorDespiteATextLog) {
  run([] {
    start({.log_file = "log", .json = "missing/log"});
    submit(error());
  });
  EXPECT_THAT(file("stderr"),
              EndsWith("missing/log': No such file or directory. The run goes on without a JSON log.\n"));
  EXPECT_THAT(file("log"), StartsWith("clsan: error:"));
}

TEST_F(Reporter, FullDiskIsMentionedOnceAndLeavesErrnoAlone) {
  const int status = status_of([] {
    start({.log_file = "/dev/full"});
    errno = EDOM;
    submit(error());
    submit(warning());
    return errno;
  });
  EXPECT_EQ(status, EDOM);
  EXPECT_THAT(file("stderr"), HasSubstr("cannot write to /dev/full: No space left"));
  EXPECT_EQ(std::ranges::count(file("stderr"), '\n'), 1);
}

TEST_F(Reporter, ClosedPipeDoesNotKillTheProgram) {
  run([] {
    signal(SIGPIPE, SIG_DFL);
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0) std::abort();
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    start({.json = "log"});
    submit(error());
    summarize({});
  });
  EXPECT_EQ(records("log").size(), 2);
}

TEST_F(Reporter, ProgramThatTakesOverEveryDescriptorAndMovesKeepsItsFileAndTheLog) {
  run([] {
    start({.json = "log"});
    const int data = create("data");
    for (int descriptor = STDERR_FILENO; descriptor < 600; ++descriptor) dup2(data, descriptor);
    std::filesystem::create_directory("elsewhere");
    std::filesystem::current_path("elsewhere");
    submit(error());
  });
  EXPECT_EQ(file("data"), "");
  EXPECT_EQ(records("log").size(), 1);
}

TEST_F(Reporter, ReportsOutliveTheProgramsClosingOfStandardError) {
  run([] {
    start({});
    close(STDERR_FILENO);
    create("data");
    submit(error());
  });
  EXPECT_EQ(file("data"), "");
  EXPECT_THAT(file("stderr"), HasSubstr("[oob-write]"));
}

TEST_F(Reporter, ForkedChildHasItsOwnCountsAndItsOwnLog) {
  run([] {
    start({.json = "log.%p"});
    submit(error());
    run_in_child([] {
      testing::write_file("child", failed() ? "failed" : std::to_string(getpid()));
      summarize({});
      return 0;
    });
  });
  const auto log = records("log." + file("child"));
  ASSERT_EQ(log.size(), 1);
  EXPECT_EQ(log[0]["errors"], 0);
}

TEST_F(Reporter, ForkWhileAnotherThreadReportsDoesNotDeadlock) {
  const int status = status_of([] {
    start({.log_file = "log"});
    const auto report = [] {
      submit(Finding{.stacks = {{"at", Stack::capture()}}});
      return 0;
    };
    std::atomic<bool> done = false;
    const std::jthread busy([&] {
      while (!done) report();
    });
    int worst = 0;
    for (int round = 0; round < 20; ++round) worst = std::max(worst, run_in_child(report));
    done = true;
    return worst;
  });
  EXPECT_EQ(status, 0);
}

TEST_F(Reporter, ThreadsLoseNoRecordsAndMixNone) {
  run([] {
    start({.json = "log"});
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) {
      thread = std::jthread([] {
        for (std::uint32_t line = 0; line < 50; ++line) submit(Finding{.line = line});
      });
    }
    threads.clear();
    summarize({});
  });
  const auto log = records("log");
  ASSERT_EQ(log.size(), 51);
  for (const Json& repeat : log.back().at("repeats")) EXPECT_EQ(repeat["occurrences"], 4);
}

TEST_F(Reporter, ReportsWorkAfterStaticDestructorsHaveRun) {
  run([] {
    // Exit handlers run in reverse, so this one follows the destructor of whatever the reporter makes.
    std::atexit([] {
      submit(Finding{.kind = Kind::leak, .stacks = {{"created at", Stack::capture()}}});
      summarize({});
    });
    start({.log_file = "log"});
    submit(error());
    std::exit(0);
  });
  EXPECT_THAT(file("log"), HasSubstr("reporter_test.cpp:"));
  EXPECT_THAT(file("log"), HasSubstr("clsan: 2 errors"));
}

}  // namespace
}  // namespace clsan::report
