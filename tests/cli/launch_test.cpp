#include "fixture.h"

namespace clsan::testing {
namespace {

namespace fs = std::filesystem;
using Launch = CommandTest;

TEST_F(Launch, StreamsAndStatusAreTheProgramsOwn) {
  const auto outcome = run({command, "sh", "-c", "\"$ANNOUNCE\"; cat; echo err >&2; exit 7"}, {}, "in");
  EXPECT_EQ(outcome.out, "in");
  EXPECT_EQ(outcome.err, "err\n");
  EXPECT_EQ(outcome.status, 7);
}

TEST_F(Launch, TheProgramInheritsNoExtraDescriptor) {
  EXPECT_EQ(clsan({"--json=log", "ls", "/proc/self/fd"}).out, run({"ls", "/proc/self/fd"}).out);
}

TEST_F(Launch, AMissingProgramGives127) {
  EXPECT_EQ(clsan({"no-such-program"}).status, 127);
  EXPECT_EQ(clsan({""}).status, 127);
  EXPECT_EQ(clsan({"./no\nsuch"}).err, "clsan: cannot run './no\\x0asuch': No such file or directory\n");
}

TEST_F(Launch, AProgramOutsideThePathGetsAHint) {
  write_program("my-app", "");
  EXPECT_THAT(clsan({"my-app"}, {{"PATH", "/usr/bin"}}).err, HasSubstr("write './my-app'"));
}

TEST_F(Launch, AMissingInterpreterIsNamedAsTheCause) {
  write_program("script", "#!/no/such/shell\n");
  const auto outcome = clsan({"./script"});
  EXPECT_EQ(outcome.status, 127);
  EXPECT_EQ(outcome.err, "clsan: cannot run './script': the interpreter that it names is missing\n");
}

TEST_F(Launch, WhatCannotBeExecutedGives126) {
  write_file(folder / "text", "");
  EXPECT_EQ(clsan({"./text"}).status, 126);
  EXPECT_EQ(clsan({"text"}, {{"PATH", folder.path()}}).status, 126);
  EXPECT_EQ(clsan({"./bin"}).status, 126);
}

TEST_F(Launch, TheLayerComesFirstAndOnlyOnce) {
  const std::string layer = fs::canonical(folder / "lib/libclsan.so");
  const auto outcome =
      clsan({"printenv", "OPENCL_LAYERS"}, {{"OPENCL_LAYERS", "a.so:" + layer + "::b.so:a.so:/old/libclsan.so"}});
  EXPECT_EQ(outcome.out, layer + ":a.so:b.so\n");
}

TEST_F(Launch, TheLayerIsFoundThroughALinkToTheCommand) {
  fs::create_symlink(command, folder / "link");
  EXPECT_EQ(run({folder / "link", "printenv", "OPENCL_LAYERS"}).out,
            fs::canonical(folder / "lib/libclsan.so").string() + '\n');
}

TEST_F(Launch, AMissingLayerStopsTheRun) {
  fs::remove(folder / "lib/libclsan.so");
  const auto outcome = clsan({"true"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("cannot read the layer"));
}

TEST_F(Launch, AColonInTheLayersPathStopsTheRun) {
  const auto outcome = run({install(folder / "a:b"), "true"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("holds a ':'"));
}

}  // namespace
}  // namespace clsan::testing
