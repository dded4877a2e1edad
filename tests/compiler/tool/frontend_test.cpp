#include <sys/stat.h>

#include "tool.h"

namespace clsan::compiler {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const std::string kernel = "kernel void k(global T *p) { p[0] = 0; }\n";
const std::string including = "#include \"t.h\"\n" + kernel;

TEST(Frontend, ReadsOptionsAndIgnoresThoseItDoesNotKnow) {
  for (const char* options : {"-DT=uint", "-D T=uint -cl-nv-verbose -Werror", "-DT=\"unsigned int\" -load x.so",
                              "-DT=int -UT -D 'T=unsigned int' -cl-std=CL1.1", "-DT=uint -cl-std=CL3.0 -I"}) {
    EXPECT_EQ(first_parameter({.source = kernel, .options = options}).built_in, "uint") << options;
  }
}

TEST(Frontend, FindsIncludesAndRecordsWhereItLooked) {
  const testing::TempFolder folder;
  std::filesystem::create_directory(folder / "my headers");
  testing::write_file(folder / "my headers/t.h", "typedef short T;");
  const Facts facts =
      facts_of({.source = including, .options = "-Inone -I \"my headers\"", .directory = folder.path()});
  EXPECT_EQ(facts.kernels.at(0).parameters[0].built_in, "short");
  EXPECT_EQ(facts.files.at(folder / "my headers/t.h"), "typedef short T;");
  EXPECT_THAT(facts.missing, Contains(folder / "t.h"));
  EXPECT_THAT(facts.missing, Contains(folder / "none/t.h"));
}

TEST(Frontend, UsesGivenHeadersAndRememberedFiles) {
  EXPECT_EQ(first_parameter({.source = including, .headers = {{"t.h", "typedef long T;"}}}).size, 8);
  EXPECT_EQ(
      first_parameter({.source = including, .directory = "/gone", .files = {{"/gone/t.h", "#define T char"}}}).size, 1);
}

TEST(Frontend, ReadsAFileThatTheOptionsInclude) {
  const Unit unit{.source = "#ifndef T\n#define T int\n#endif\n" + kernel,
                  .options = "-include t.h",
                  .directory = "/gone",
                  .files = {{"/gone/t.h", "#define T char"}}};
  EXPECT_EQ(first_parameter(unit).size, 1);
}

TEST(Frontend, DoesNotWaitForAnIncludeThatIsNoRegularFile) {
  const testing::TempFolder folder;
  ASSERT_EQ(mkfifo((folder / "t.h").c_str(), 0600), 0);
  EXPECT_THAT(facts_of({.source = including, .directory = folder.path()}).errors, ElementsAre(HasSubstr("not found")));
}

TEST(Frontend, FollowsTheDialect) {
  const std::string source = "#if defined(cl_khr_fp64) || defined(__SPIR__)\n#define T double\n#endif\n" + kernel;
  EXPECT_EQ(first_parameter({.source = source}).built_in, "double");
  for (const std::uint32_t version : {110, 120, 200, 300}) {
    const Dialect dialect{.version = version, .macros = {{"T", "float"}}, .absent = {"__SPIR__"}};
    EXPECT_EQ(first_parameter({.source = source, .dialect = dialect}).built_in, "float");
  }
}

TEST(Frontend, ReadsEveryTargetAndVersion) {
  for (const auto target : {Dialect::Target::spir, Dialect::Target::host_cpu, Dialect::Target::nvptx}) {
    for (const std::uint32_t version : {120, 200, 300}) {
      const Unit unit{
          .source = "kernel void k(global float *p) { p[0] = vload4(0, p).x; barrier(CLK_LOCAL_MEM_FENCE); }",
          .dialect = {.target = target, .version = version}};
      EXPECT_EQ(first_parameter(unit).accesses.size(), 2);
    }
  }
}

TEST(Frontend, ReadsInlinePtx) {
  const Unit unit{
      .source = R"(kernel void k(global uint *p) { uint l = 0; asm("mov.u32 %0, %%laneid;" : "=r"(l)); p[l] = 0; })",
      .dialect = {.target = Dialect::Target::nvptx}};
  EXPECT_FALSE(first_parameter(unit).accesses.at(0).offset);
}

TEST(Frontend, IsAsLenientAsOldCompilers) {
  const std::string source =
      "typedef int T; typedef int T; f(global float *q) { int x = q; return; }\n"
      "kernel void k(global T *p) { f(p); }";
  EXPECT_EQ(first_parameter({.source = source}).built_in, "int");
}

TEST(Frontend, AProgramMayReuseTheNameOfABuiltIn) {
  const std::string source =
      "typedef int step; int min(int a, int b) { return 0; }\n"
      "kernel void k(global step *p, int length) { p[min(length, 1)] = max(1, 2) + max(1.0f, 2.0f); }";
  EXPECT_EQ(first_parameter({.source = source}).accesses.at(0).offset->op, Formula::Op::constant);
}

TEST(Frontend, PositionsSurviveAByteOrderMarkAndCarriageReturns) {
  const std::string source = "\xEF\xBB\xBFkernel void k(global int *p) {\r\n  p[1] = 0;\r\n}" + std::string(1, '\0');
  EXPECT_EQ(facts_of({.source = source}).kernels.at(0).position.column, 13);
  const Position at = first_parameter({.source = source}).accesses.at(0).position;
  EXPECT_EQ(std::tie(at.file, at.line, at.column, at.length, at.text),
            std::make_tuple("<source>", 2, 3, 4, "  p[1] = 0;"));
}

TEST(Frontend, SurvivesAVeryDeepExpression) {
  std::string sum = "n";
  for (int i = 0; i < 20'000; ++i) sum += "+n";
  EXPECT_TRUE(first_parameter({.source = "kernel void k(global int *p, int n) { p[0] = " + sum + "; }"}).may_write);
}

TEST(Frontend, AnErrorInAnyUnitLeavesOnlyDeclarations) {
  const Facts facts =
      facts_of(Request{{{.source = kernel, .options = "-DT=int"}, {.source = "typedef what T;" + kernel}}});
  EXPECT_THAT(facts.errors, ElementsAre("<source>:1:9: error: unknown type name 'what'"));
  ASSERT_EQ(facts.kernels.size(), 1);
  EXPECT_TRUE(facts.kernels[0].parameters[0].may_read);
  EXPECT_TRUE(facts.kernels[0].parameters[0].accesses.empty());
}

}  // namespace
}  // namespace clsan::compiler
