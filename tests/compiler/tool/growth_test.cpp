// What clsan-compiler answers grows no faster than the source, and not at all with code that never runs.

#include <regex>

#include "compiler/protocol/quotation.h"
#include "tool.h"

namespace clsan::compiler {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string kernels_on_one_line(int count) {
  std::string source;
  for (int index = 0; index < count; ++index)
    source += "kernel void k" + std::to_string(index) + "(global int* p) { p[0] = p[1] + p[2]; } ";
  return source;
}

TEST(Growth, AnswersAboutOneLongLineAreInProportionToIt) {
  const auto bytes = [](int kernels) {
    const Unit unit{.source = kernels_on_one_line(kernels)};
    return encode(facts_of(unit)).size() + encode(twin_of({.program = {{unit}}})).size();
  };
  EXPECT_LT(bytes(1000), 10 * bytes(100));
}

TEST(Growth, EachPlaceInALongLineIsStillQuoted) {
  const std::string source = kernels_on_one_line(50);
  const Twin twin = twin_of({.program = {{{.source = source}}}});
  ASSERT_EQ(twin.sites.size(), 150);
  for (const Site& site : twin.sites) {
    const Position& at = site.position;
    const std::size_t first = at.column - std::min(at.column, 81U);
    EXPECT_EQ(at.length, 4);
    EXPECT_EQ(line_of(at).substr(first, 200), source.substr(first, 200));
  }
}

TEST(Growth, FunctionsThatNoKernelReachesAreLeftOut) {
  const Twin twin = twin_of({.program = {{{.source = "void used(global int* p) { *p = 1111; }\n"
                                                     "void unused(global int* p) { *p = 2222; }"},
                                          {.source = "void used(global int* p); void unused(global int* p);\n"
                                                     "void idle(global int* p) { unused(p); *p = 3333; }\n"
                                                     "kernel void k(global int* p) { used(p); }"}}}});
  EXPECT_EQ(twin.sites.size(), 1);
  EXPECT_THAT(twin.units.at(0).source, HasSubstr("1111"));
  EXPECT_THAT(twin.units.at(0).source, Not(HasSubstr("2222")));
  EXPECT_THAT(twin.units.at(1).source, Not(HasSubstr("3333")));
}

TEST(Growth, HelpersAreStaticWhereTheyCanBe) {
  const Twin twin = twin_of({.program = {{{.source = "void own(); void own() {} void shared() {} void one(), two();\n"
                                                     "void one() {} kernel void k() { own(); shared(); one(); }"},
                                          {.source = "void shared(); kernel void other() { shared(); }"}}}});
  const std::string& source = twin.units.at(0).source;
  EXPECT_THAT(source, HasSubstr("static void own"));
  EXPECT_THAT(source, Not(HasSubstr("static void shared")));
  EXPECT_THAT(source, Not(HasSubstr("static void one")));
}

/// How many helpers stay out of line if a kernel calls `count` of them, each with 200 operations and then `rest`.
std::size_t outlined_helpers(int count, const std::string& rest = "", bool is_for_gpu = false) {
  std::string body = "(uint x, global uint* p) {";
  for (int round = 0; round < 50; ++round) body += "x += turn(x);";
  std::string source = "uint turn(uint x) { return x << 3 | x >> 29; } uint stage0" + body + "return x; }\n";
  std::string calls;
  for (int index = 1; index <= count; ++index) {
    source += "uint stage" + std::to_string(index);
    source.append(body).append(rest).append("; return x; }\n");
    calls += "x = stage" + std::to_string(index) + "(x, p);";
  }
  source += "kernel void k(global uint* p, uint x) {" + calls + "*p = x; }";
  const std::string twin = twin_of({.program = {{{.source = source}}}, .is_for_gpu = is_for_gpu}).units.at(0).source;
  const std::regex outlined(R"(#define CLSAN_INLINING_\d+ CLSAN_OUTLINED)");
  return std::distance(std::sregex_iterator(twin.begin(), twin.end(), outlined), std::sregex_iterator());
}

TEST(Growth, OnlyAVeryLongKernelForACpuKeepsItsHelpersOutOfLine) {
  EXPECT_EQ(outlined_helpers(50), 50);
  EXPECT_EQ(outlined_helpers(30), 0);
  EXPECT_EQ(outlined_helpers(50, "", true), 0);
}

TEST(Growth, HelperThatPoclWouldInlineOrNestIsNotKeptOutOfLine) {
  for (const char* rest : {"x += p[x]", "x += get_local_id(0)", "barrier(CLK_LOCAL_MEM_FENCE)", "x = stage0(x, p)"})
    EXPECT_EQ(outlined_helpers(50, rest), 0) << rest;
}

TEST(Growth, APragmaOutlivesTheFunctionThatIsLeftOut) {
  const Twin twin = twin_of({.program = {{{.source = "void unused() {\n#pragma pack(1)\n}\nkernel void k() {}"}}}});
  EXPECT_THAT(twin.units.at(0).source, HasSubstr("#pragma pack ( 1 )"));
}

}  // namespace
}  // namespace clsan::compiler
