// The program goes on, and is still checked, when clsan's files cannot be written or its compiler dies.

#include "harness/harness.h"

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;

void overflow(Session& cl) {
  cl_mem cells = cl.ints(4);
  cl.launch(with(cl.kernel("fill"), cells, 6), {.global = 4});
  cl.launch(with(cl.kernel("poke"), cells, cl_long{4}));
  show("last", cl.read(cells, 4)[3]);
}

ResultMatcher WentOn() { return AllOf(Prints("last=6\n"), ExitsWith(kErrorExitCode), Logs({"[oob-write]"})); }

Result run_with(const std::string& option) { return run({.mode = Mode::precise, .options = {option}}, overflow); }

TEST(FullDisk, TextLogIsSaidToBeLostAndTheRunStillFails) {
  EXPECT_THAT(run_with("log-file=/dev/full"),
              AllOf(Prints("last=6\n"), HasOnlyError({{"kernel", "poke"}}), Logs({"/dev/full", "No space left"})));
}

TEST(FullDisk, JsonLogIsSaidToBeLost) {
  EXPECT_THAT(run_with("json=/dev/full"), AllOf(WentOn(), Logs({"/dev/full", "No space left"})));
}

// Unlike a folder without permissions, this stops root too.
constexpr const char* kUnwritable = "/dev/null/folder";

TEST(UnwritableFolder, LogCostsOneNoteAndReportsGoToStandardError) {
  for (const Wrapping wrapping : {Wrapping::command, Wrapping::layer}) {
    for (const std::string option : {"log-file=", "json="}) {
      const Result result = run({.wrapping = wrapping, .options = {option + kUnwritable + "/log"}}, overflow);
      EXPECT_THAT(result, AllOf(WentOn(), Logs({"cannot open the log '/dev/null/folder/log': Not a directory"})));
      EXPECT_EQ(result.err.find(kUnwritable), result.err.rfind(kUnwritable)) << result.err;
    }
  }
}

TEST(UnwritableFolder, CacheCostsOneNoteAndNoTwin) {
  const Result result = run_with(std::string("cache-dir=") + kUnwritable);
  EXPECT_THAT(result, AllOf(WentOn(), HasNote({{"message", Mentions({kUnwritable, "cannot be written"})}}),
                            HasSummary({{"launches_instrumented", 2}})));
  EXPECT_EQ(result.notes.size(), 1);
}

TEST(UnwritableFolder, KeptTwinsCostANote) {
  EXPECT_THAT(run_with(std::string("keep-twins=") + kUnwritable),
              AllOf(WentOn(), HasNote({{"message", Mentions({kUnwritable})}})));
}

/// A copy of the layer, beside a compiler that is killed halfway through its answer to one command.
class KilledCompiler : public ::testing::Test {
 protected:
  void SetUp() override {
    if (is_replay()) return;
    fs::create_directories(compiler().parent_path());
    fs::create_directory(root_.path() / "lib");
    fs::copy_file(built("lib/libclsan.so"), layer());
    fs::create_directory_symlink(built("lib/clsan"), root_.path() / "lib/clsan");
    write_file(compiler(), R"sh(#!/bin/sh
      [ "$1" = "$FATAL_COMMAND" ] || exec "$REAL_COMPILER" "$@"
      "$REAL_COMPILER" "$@" | head -c 100
      kill -KILL $$
    )sh");
    fs::permissions(compiler(), fs::perms::owner_all);
  }

  Result run_killing(const std::string& command) const {
    return run({.wrapping = Wrapping::layer,
                .mode = Mode::precise,
                .options = {"cache-dir=" + (root_.path() / "cache").string()},
                .environment = {{"OPENCL_LAYERS", layer()},
                                {"REAL_COMPILER", built("libexec/clsan/clsan-compiler")},
                                {"FATAL_COMMAND", command}}},
               overflow);
  }

 private:
  fs::path layer() const { return root_.path() / "lib/libclsan.so"; }
  fs::path compiler() const { return root_.path() / "libexec/clsan/clsan-compiler"; }

  TempFolder root_;
};

TEST_F(KilledCompiler, AnalysisIsSaidToBeMissing) {
  EXPECT_THAT(run_killing("facts"),
              AllOf(WentOn(), HasNote({{"message", Mentions({"not analysed", "clsan-compiler", "Killed"})}})));
}

TEST_F(KilledCompiler, KernelsRunInFastModeAndGetTheirTwinsNextTime) {
  EXPECT_THAT(run_killing("twin"), AllOf(WentOn(), HasSummary({{"launches_instrumented", 0}}),
                                         HasNote({{"message", Mentions({"no twin", "clsan-compiler", "Killed"})}})));
  EXPECT_THAT(run_killing("nothing"), AllOf(WentOn(), HasSummary({{"launches_instrumented", 2}})));
}

}  // namespace
}  // namespace clsan::testing
