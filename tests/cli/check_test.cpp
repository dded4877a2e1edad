#include "fixture.h"

namespace clsan::testing {
namespace {

constexpr const char* kClean = "kernel void fill(global int* out) { out[0] = 1; }\n";

class Check : public CommandTest {
 protected:
  Check() { std::filesystem::create_directory_symlink(TOOL_TREE, folder / "libexec"); }

  Outcome check(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), "check");
    return clsan(arguments, {{"XDG_CACHE_HOME", folder / "cache"}});
  }

  void expect_refusal(const std::vector<std::string>& arguments, const std::string& cause) {
    const Outcome outcome = check(arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
};

TEST_F(Check, ACleanFilePassesAndIsCached) {
  write_file(folder / "k.cl", kClean);
  const Outcome outcome = check({"k.cl"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out + outcome.err, "clsan: 0 errors in 1 file\n");
  EXPECT_FALSE(std::filesystem::is_empty(folder / "cache/clsan"));
}

TEST_F(Check, ACommentAcceptsAFlawAndAMisspeltOneGetsANote) {
  write_file(folder / "k.cl", "kernel void fill(size_t count) {} // clsan: ignore arg-declaration, laek\n");
  const Outcome outcome = check({"k.cl"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("k.cl:1 ignores 'laek'"));
}

TEST_F(Check, AFlawHasItsPlaceKindLineAndHint) {
  write_file(folder / "k.cl", "kernel void fill(\n\tsize_t count) {} // \x1b[2J\n");
  const Outcome outcome = check({"k.cl"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, ::testing::ContainsRegex("^k.cl:2:[0-9]+: error: .*\\[arg-declaration\\]\n"));
  EXPECT_THAT(outcome.err, HasSubstr("    2 |  size_t count) {} // \\x1b[2J\n      | "));
  EXPECT_THAT(outcome.err, HasSubstr(": note: "));
}

TEST_F(Check, ACompileErrorFails) {
  write_file(folder / "k.cl", "kernel void fill(global int* out) { out[0] = absent; }\n");
  const Outcome outcome = check({"k.cl"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("k.cl:1:46: error: "));
}

TEST_F(Check, TakesMacrosVersionsAndFoldersWithSpaces) {
  for (const char* name : {"my kernels", "my headers"}) std::filesystem::create_directory(folder / name);
  write_file(folder / "my kernels/beside.h", "TYPE constant a = ONE;\n");
  write_file(folder / "my headers/far.h", "#if __OPENCL_C_VERSION__ != 200\n#error\n#endif\n");
  write_file(folder / "my kernels/k.cl", "#include \"beside.h\"\n#include <far.h>\n");
  const Outcome outcome =
      check({"-DONE=1", "my kernels/k.cl", "-D", "TYPE=unsigned int", "-I", "my headers", "-cl-std=CL2.0"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Check, NamesTheCauseOfARefusal) {
  write_file(folder / "wide.cl", std::string("\xff\xfek\0", 4));
  write_file(folder / "k.bin", std::string("BC\0\1", 4));
  expect_refusal({"wide.cl"}, "UTF-16");
  expect_refusal({"k.bin"}, "binary");
  expect_refusal({"absent.cl"}, "No such file");
  expect_refusal({"lib"}, "directory");
  expect_refusal({}, "no file");
  expect_refusal({"k.cl", "-I"}, "needs a value");
  expect_refusal({"k.cl", "--fast"}, "unknown option");
  expect_refusal({"k.cl", "-cl-std=2"}, "CL2.0");
}

TEST_F(Check, AMissingToolIsNamed) {
  write_file(folder / "k.cl", kClean);
  std::filesystem::remove(folder / "libexec");
  expect_refusal({"k.cl"}, "libexec/clsan/clsan-compiler: No such file");
}

TEST_F(Check, AProgramOfThatNameStillRuns) {
  write_program("check", "#!/bin/sh\necho ran\n");
  EXPECT_EQ(clsan({"./check"}).out, "ran\n");
  EXPECT_EQ(clsan({"--", "check"}, {{"PATH", folder.path()}}).out, "ran\n");
}

}  // namespace
}  // namespace clsan::testing
