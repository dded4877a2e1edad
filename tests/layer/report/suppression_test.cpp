#include "harness/harness.h"

namespace clsan::testing {
namespace {

void overflow_in_poke(Session& cl) {
  cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{100});
  for (int round = 0; round < 3; ++round) cl.launch(poke);
  cl.finish();
}

void overflow_and_leak(Session& cl) {
  overflow_in_poke(cl);
  make(clCreateBuffer, cl.context, CL_MEM_READ_WRITE, 4, nullptr);
}

Result run_under(const std::string& rules, const Program& program, Conditions conditions = {}) {
  // A replay ends without unwinding, and would leave its folder behind.
  if (is_replay()) return run(conditions, program);
  const TempFolder folder;
  write_file(folder / "my rules.supp", rules);
  conditions.options.push_back("suppressions=" + (folder / "my rules.supp").string());
  return run(conditions, program);
}

ResultMatcher Suppresses(int count) { return AllOf(IsClean(), HasSummary({{"suppressed", count}})); }

TEST(Suppression, RuleMatchesWhenAllItsFieldsDo) {
  for (const char* rule : {"kind=oob-*", "kernel=poke argument=target", "argument=0 library=layer_tests"}) {
    EXPECT_THAT(run_under(rule, overflow_in_poke), AllOf(Suppresses(1), Logs({"0 warnings, 1 suppressed;"}))) << rule;
  }
}

TEST(Suppression, RuleWithOneOtherFieldDoesNotMatch) {
  const char* rules =
      "kind=oob-read kernel=poke\nkind=oob-write kernel=pok\nkernel=poke argument=index\nkernel=poke argument=1\n"
      "kernel=poke library=libcl*\nlibrary=libOpenCL*\n# kernel=poke\n";
  EXPECT_THAT(run_under(rules, overflow_in_poke),
              AllOf(HasOnlyError({{"kernel", "poke"}}), HasSummary({{"suppressed", 0}})));
}

TEST(Suppression, FileFromAnotherEditorIsRead) {
  const char* rules = "\xef\xbb\xbf# Known\r\n\r\n\tKind = OOB-Write   KERNEL=\"poke\" # upstream\r\nkind='leak'";
  EXPECT_THAT(run_under(rules, overflow_and_leak), Suppresses(2));
}

TEST(Suppression, SuppressedFindingNeitherHaltsNorFailsStrict) {
  EXPECT_THAT(
      run_under("kind=*", overflow_and_leak, {.mode = Mode::precise, .options = {"halt-on-error=1", "strict=1"}}),
      Suppresses(2));
}

TEST(Suppression, LibraryIsKnownInLateLaunchesToo) {
  const Program late = [](Session& cl) {
    cl_kernel poke = with(cl.kernel("poke"), cl.ints(100), cl_long{0});
    for (int round = 0; round < 300; ++round) cl.launch(poke);
    cl.launch(with(poke, cl.ints(100), cl_long{100}));
    cl.finish();
  };
  for (const Mode mode : {Mode::fast, Mode::precise}) {
    EXPECT_THAT(run_under("library=layer_tests", late, {.mode = mode}), Suppresses(1));
  }
}

TEST(Suppression, BadLineIsNamedAndNothingRuns) {
  const std::pair<std::string, const char*> kCases[] = {
      {"kernal=poke", "unknown key 'kernal'"},      {"kind=oob-wirte", "the nearest is 'oob-write'"},
      {"oob-write:poke", "expected key=value"},     {"kernel=", "has no value"},
      {"kernel=a kernel=b", "given twice"},         {"library=\"my lib", "not closed"},
      {"kind=leak,kernel=poke", "is not one glob"}, {std::string{"k\0i\0", 4}, "not UTF-8"},
      {"\x1b[2J\x9b=1", "'\\x1b[2j\\x9b'"},
  };
  const Program program = [](Session&) { show("ran", 1); };
  for (const auto& [line, reason] : kCases) {
    EXPECT_THAT(run_under("kind=leak\r\n\n" + line, program),
                AllOf(ExitsWith(2), Prints(""), Logs({"my rules.supp:3: ", reason})));
  }
  EXPECT_THAT(run_under("kind", program, {.wrapping = Wrapping::layer}),
              AllOf(ExitsWith(2), Logs({"my rules.supp:1: "})));
}

TEST(Suppression, MissingOrEndlessFileIsRefusedBeforeTheProgramStarts) {
  for (const auto& [file, reason] :
       {std::pair{"absent", "No such file"}, {"/dev/zero", "larger than 4 MiB"}, {"/", "directory"}}) {
    EXPECT_THAT(run_executable({.options = {std::string{"suppressions="} + file}}, {"echo", "ran"}),
                AllOf(ExitsWith(2), Prints(""), Logs({reason})));
  }
}

TEST(Suppression, WrittenFileSilencesTheSameRunAndKeepsWhatItHeld) {
  for (int call = 0; is_replay() && call < 2; ++call) run(overflow_and_leak);
  const TempFolder folder;
  const std::string file = folder / "known.supp";
  write_file(file, "# Mine");
  EXPECT_THAT(run({.options = {"write-suppressions=" + file}}, overflow_and_leak),
              AllOf(HasFindings(2), ExitsWith(66)));
  EXPECT_EQ(read_file(file), "# Mine\nkind=oob-write kernel=poke argument=target\nkind=leak library=layer_tests\n");
  EXPECT_THAT(run({.options = {"suppressions=" + file}}, overflow_and_leak), Suppresses(2));
}

TEST(Suppression, ProcessesInOtherFoldersWriteEachRuleOnce) {
  if (is_replay()) run(overflow_and_leak);
  const std::string replay = "CLSAN_TEST_REPLAY=1 '" + built("tests/layer/layer_tests") +
                             "' --gtest_filter=Suppression.ProcessesInOtherFoldersWriteEachRuleOnce";
  const Result result =
      run_executable({.options = {"write-suppressions=new.supp"},
                      .environment = {{"GTEST_OUTPUT", {}}, {"GTEST_TOTAL_SHARDS", {}}, {"GTEST_SHARD_INDEX", {}}}},
                     {"sh", "-c", "for i in 1 2 3 4; do (mkdir $i; cd $i; " + replay + ") & done; wait; cat new.supp"});
  EXPECT_THAT(result, AllOf(HasFindings(8),
                            Prints("kind=oob-write kernel=poke argument=target\nkind=leak library=layer_tests\n")));
}

TEST(Suppression, FileThatHoldsSomethingElseIsNotWrittenTo) {
  const TempFolder folder;
  write_file(folder / "app.c", "int main() {}\n");
  EXPECT_THAT(run_executable({.options = {"write-suppressions=" + (folder / "app.c").string()}}, {"true"}),
              AllOf(ExitsWith(2), Logs({"app.c:1: "})));
}

}  // namespace
}  // namespace clsan::testing
