#include <algorithm>
#include <map>

#include "config/options.h"
#include "fixture.h"

namespace clsan::testing {
namespace {

using ::testing::AllOf;
using CommandLogs = CommandTest;

TEST_F(CommandLogs, ASharedLogIsEmptiedOnce) {
  write_file(folder / "log", "old\n");
  clsan({"--json=log", "sh", "-c", R"(echo new >>log; "$CLSAN" "$ANNOUNCE")"});
  EXPECT_EQ(read_file(folder / "log"), "new\n");
}

TEST_F(CommandLogs, ARelativePathIsAnchoredWhateverItsDirectoryIsCalled) {
  const auto outcome = shell(R"(mkdir '1:%p'; cd '1:%p'; "$CLSAN" --json=a:b.%p sh -c 'printf %s "$CLSAN_OPTIONS"')");
  EXPECT_EQ(config::parse(outcome.out).json, std::filesystem::canonical(folder.path()).string() + "/1:%%p/a:b.%p");
}

TEST_F(CommandLogs, AVariableMayHoldAnAbsolutePath) {
  clsan({"--json=%q{PLACE}/log", "true"}, {{"PLACE", folder / "lib"}});
  EXPECT_THAT(read_file(folder / "lib/log"), HasSubstr("never loaded"));
}

TEST_F(CommandLogs, AVariableMayBeSetOnlyForChildren) {
  EXPECT_EQ(clsan({"--json=log.%q{CLSAN_TEST_UNSET}", "echo", "ran"}).out, "ran\n");
}

TEST_F(CommandLogs, ALogThatCannotBeOpenedCostsOneNoteAndIsNotPassedOn) {
  // The kernel's own files are closed even to root, though the cause that it gives varies.
  const std::map<std::string, std::string> causes{{"missing/log", "missing/log': No such file"},
                                                  {"missing/log.%p", "missing/log.%p': No such file"},
                                                  {"lib/libclsan.so/log", "libclsan.so/log': Not a directory"},
                                                  {"bin", "bin': Is a directory"},
                                                  {"/proc/sys/kernel/ostype", "ostype': "}};
  for (const std::string flag : {"--log-file=", "--json="}) {
    for (const auto& [path, cause] : causes) {
      const auto outcome = clsan({flag + path, "sh", "-c", R"("$ANNOUNCE" failed; echo "ran$CLSAN_OPTIONS")"});
      EXPECT_EQ(outcome.status, 66) << flag << path;
      EXPECT_EQ(outcome.out, "ran\n") << flag << path;
      EXPECT_THAT(outcome.err, AllOf(HasSubstr("cannot open the log"), HasSubstr(cause)));
      EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    }
  }
}

TEST_F(CommandLogs, ALogThatCannotBeOpenedLeavesTheOtherAndTheStatusAlone) {
  EXPECT_EQ(clsan({"--log-file=missing/log", "--json=log", "true"}).status, 0);
  EXPECT_THAT(read_file(folder / "log"), HasSubstr("never loaded"));
}

TEST_F(CommandLogs, TheProgramIsNeverOverwritten) {
  write_program("app", "#!/bin/sh\n");
  std::filesystem::create_symlink("app", folder / "link");
  EXPECT_THAT(clsan({"--log-file=link", "./app"}).err, HasSubstr("is the program itself"));
  EXPECT_EQ(clsan({"--json", "./app", "its-argument"}).status, 127);
  EXPECT_EQ(read_file(folder / "app"), "#!/bin/sh\n");
}

TEST_F(CommandLogs, TheTwoLogsCannotShareAFile) {
  EXPECT_THAT(clsan({"--log-file=log", "--json=./log", "true"}).err, HasSubstr("give each its own file"));
}

TEST_F(CommandLogs, AStreamThatTheShellAppendsToIsNotEmptied) {
  EXPECT_EQ(shell(R"(echo old >err; "$CLSAN" --log-file=/dev/stderr "$ANNOUNCE" 2>>err; cat err)").out, "old\n");
}

}  // namespace
}  // namespace clsan::testing
