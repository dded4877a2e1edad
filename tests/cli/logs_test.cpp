#include "config/options.h"
#include "fixture.h"

namespace clsan::testing {
namespace {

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

TEST_F(CommandLogs, ALogThatCannotBeOpenedStopsTheRun) {
  for (const char* flag : {"--json=missing/log", "--log-file=missing/log.%p", "--json=bin"}) {
    const auto outcome = clsan({flag, "echo", "ran"});
    EXPECT_EQ(outcome.status, 2) << flag;
    EXPECT_EQ(outcome.out, "") << flag;
    EXPECT_THAT(outcome.err, HasSubstr("cannot open the log"));
  }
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
