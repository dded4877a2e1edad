#include "config/table.h"
#include "fixture.h"

namespace clsan::testing {
namespace {

using CommandLine = CommandTest;

TEST_F(CommandLine, WordsAfterTheProgramReachItUnchanged) {
  EXPECT_EQ(clsan({"--strict", "printf", "[%s]", "--help", "", "a b", "--", "$x"}).out, "[--help][][a b][--][$x]");
  EXPECT_EQ(clsan({"--redzone", "8K", "--", "printf", "[%s]", "--json"}).out, "[--json]");
}

TEST_F(CommandLine, AFlagWinsOverTheVariable) {
  const auto outcome = clsan({"--redzone=8K", "--strict=no", "--json=", "printenv", "CLSAN_OPTIONS"},
                             {{"CLSAN_OPTIONS", "redzone=1M:leaks=0:strict:json=x"}});
  EXPECT_EQ(outcome.out, "redzone=8192:leaks=false\n");
}

TEST_F(CommandLine, AMistakeStopsTheRunAndIsNamed) {
  const std::map<std::string, std::string> mistakes{{"--redzon=1", "'redzone'"},  {"--redzone=big", "'big'"},
                                                    {"--leaks=maybe", "'leaks'"}, {"-strict", "write --strict"},
                                                    {"--json", "needs a value"},  {"--leaks=", "needs a value"},
                                                    {"--mode=fats", "fast"}};
  for (const auto& [flag, message] : mistakes) {
    const auto outcome = clsan({flag, "--", "echo", "ran"});
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_EQ(outcome.out, "") << flag;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(CommandLine, AMistakeInTheVariableNamesTheVariable) {
  EXPECT_EQ(clsan({"true"}, {{"CLSAN_OPTIONS", "leak=0"}}).err,
            "clsan: CLSAN_OPTIONS: unknown option 'leak'; the nearest is 'leaks'\n");
}

TEST_F(CommandLine, AProgramIsRequired) { EXPECT_THAT(clsan({}).err, HasSubstr("no program")); }

TEST_F(CommandLine, HelpListsEveryOption) {
  const auto outcome = clsan({"--help"});
  EXPECT_EQ(outcome.status, 0);
  for (const auto& option : config::table()) EXPECT_THAT(outcome.out, HasSubstr("--" + std::string(option.key)));
}

TEST_F(CommandLine, VersionIsPrinted) {
  EXPECT_THAT(clsan({"--version"}).out, ::testing::MatchesRegex("clsan [0-9.]+\n"));
}

TEST_F(CommandLine, TheReferencePageIsCurrent) {
  EXPECT_THAT(read_file(OPTIONS_PAGE), HasSubstr("\n\n" + clsan({"--help-markdown"}).out + "\n"))
      << "Replace the page's table with the output of clsan --help-markdown.";
}

}  // namespace
}  // namespace clsan::testing
