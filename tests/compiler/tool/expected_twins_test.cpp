// Each kernel in twins/ has its twin beside it, without clsan's device code and with indentation added. After a change
// that is meant to alter them, write them anew and read the difference:
//
//   CLSAN_UPDATE_TWINS=1 scripts/test -R ExpectedTwin

#include <cstdlib>

#include "tool.h"

namespace clsan::compiler {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

struct Example {
  const char* name;
  bool is_for_gpu;
  std::set<std::string> passes;
};

/// Starts a line after each statement and each opening brace, and indents it by the braces that are open.
std::string indented(std::string_view code) {
  std::string out;
  std::string open;
  const auto is_at_line_start = [&] { return out.empty() || out.back() == '\n'; };
  const auto end_line = [&] {
    while (out.ends_with(' ')) out.pop_back();
    if (!is_at_line_start()) out += '\n';
  };
  for (std::size_t at = 0; at < code.size(); ++at) {
    const char next = code[at];
    if (next == ' ' || next == '\n') {
      if (!is_at_line_start() && out.back() != ' ') out += ' ';
      continue;
    }
    if (next == '#') {
      end_line();
      while (code.at(at) != '\n') out += code[at++];
      end_line();
      continue;
    }
    const bool ends_block = next == '}' && open.ends_with('{');
    if (next == '}' || next == ')') open.pop_back();
    if (ends_block) end_line();
    if (is_at_line_start()) out.append(2 * std::ranges::count(open, '{'), ' ');
    // An initialiser stays on its line, as what is in parentheses does.
    if (next == '{' || next == '(') open += out.ends_with("= ") ? '(' : next;
    out += next;
    const bool ends_statement = next == ';' || next == '{' || (ends_block && !open.ends_with('('));
    if (ends_statement && !open.ends_with('(')) end_line();
  }
  return out;
}

class ExpectedTwin : public ::testing::TestWithParam<Example> {};

TEST_P(ExpectedTwin, IsWhatTheRewriterWrites) {
  const std::string stem = std::string(CLSAN_TWINS "/") + GetParam().name;
  const Twin twin = twin_of({.program = {{{.source = testing::read_file(stem + ".cl")}}},
                             .largest_group = {64, 1, 1},
                             .is_for_gpu = GetParam().is_for_gpu,
                             .passes = GetParam().passes});
  ASSERT_EQ(twin.failure, "");
  const std::string& source = twin.units.at(0).source;
  const std::string text = indented(source.substr(source.find(kEndOfRuntime) + kEndOfRuntime.size()));
  if (std::getenv("CLSAN_UPDATE_TWINS")) testing::write_file(stem + ".twin.cl", text);
  EXPECT_EQ(text, testing::read_file(stem + ".twin.cl"));
}

INSTANTIATE_TEST_SUITE_P(, ExpectedTwin,
                         ::testing::Values(Example{"copy", true, {}}, Example{"helper", true, {}},
                                           Example{"lean", true, {kLeanPass}},
                                           Example{"tile", true, {kRacesPass, kUninitPass}},
                                           Example{"votes", true, {kBarriersPass}}, Example{"joins", false, {}}),
                         [](const auto& example) { return example.param.name; });

TEST(LeanLoop, HasOneCopyIfItsLanesMayRelyOnEachOther) {
  const auto has_two_copies = [](const std::string& statement) {
    const Unit unit{.source =
                        "void plain() {} void wait() { __asm__(\"\"); } void outer() { wait(); }\n"
                        "kernel void k(global int* p, local volatile int* shared, int n) {"
                        "  for (int i = 0; i < n; i++) { p[i] = 0; " +
                        statement + " } }"};
    const Twin twin = twin_of({.program = {{unit}}, .is_for_gpu = true, .passes = {kLeanPass}});
    return twin.units.at(0).source.find("clsan_is_hoisted") != std::string::npos;
  };
  EXPECT_TRUE(has_two_copies("plain();"));
  EXPECT_FALSE(has_two_copies("outer();"));
  EXPECT_FALSE(has_two_copies("shared[i]++;"));
  EXPECT_FALSE(has_two_copies("barrier(CLK_LOCAL_MEM_FENCE);"));
}

TEST(UnrollHint, IsDroppedBeforeALeanTwinIfItWouldMakeManyChecks) {
  const auto hints_kept = [](const std::string& body, bool precedes_faster_twin = true) {
    const Unit unit{.source =
                        "#define UNROLLED(i, n) _Pragma(\"unroll\") for (int i = 0; i < n; i++)\n"
                        "kernel void k(global int* p, int n) { int own[200]; " +
                        body + " }"};
    const Twin twin = twin_of({.program = {{unit}}, .is_for_gpu = true, .precedes_faster_twin = precedes_faster_twin});
    const std::string& text = twin.units.at(0).source;
    int hints = 0;
    for (size_t at = text.find("void k"); (at = text.find("#pragma unroll", at + 1)) != std::string::npos;) ++hints;
    return hints;
  };
  EXPECT_EQ(hints_kept("UNROLLED(i, 19) p[i] = 0;"), 1);
  EXPECT_EQ(hints_kept("UNROLLED(i, 200) p[i] = 0;"), 0);
  EXPECT_EQ(hints_kept("UNROLLED(i, 200) p[i] = 0;", false), 1);
  EXPECT_EQ(hints_kept("UNROLLED(i, 200) own[i] = 0;"), 1);
  EXPECT_EQ(hints_kept("UNROLLED(i, 100) { UNROLLED(j, n) p[i + j] = 0; }"), 1);
}

Twin twin_with(std::set<std::string> passes) {
  const Unit unit{.source = "kernel void k() { if (get_local_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE); }"};
  return twin_of({.program = {{unit}}, .passes = std::move(passes)});
}

TEST(Passes, OnlyADeepTwinHasTheCodeOfShadowMemory) {
  EXPECT_THAT(twin_with({}).units.at(0).source, Not(HasSubstr("clsan_step")));
  EXPECT_THAT(twin_with({kUninitPass}).units.at(0).source, HasSubstr("clsan_step"));
}

TEST(Passes, OnlyATwinThatAsksForBarriersVotes) {
  EXPECT_THAT(twin_with({kBarriersPass}).units.at(0).source, HasSubstr("| CLSAN_VOTES"));
  EXPECT_THAT(twin_with({kRacesPass}).units.at(0).source, Not(HasSubstr("| CLSAN_VOTES")));
}

TEST(Passes, OnlyADeepTwinIsOptimisedAgainstTheProgramsWish) {
  const Unit unit{.source = "kernel void k(global int* p) { p[*p] = 1; }", .options = "-cl-opt-disable"};
  EXPECT_EQ(twin_of({.program = {{unit}}}).units.at(0).options, "-w -cl-opt-disable");
  EXPECT_EQ(twin_of({.program = {{unit}}, .passes = {kRacesPass}}).units.at(0).options, "-w");
}

TEST(Passes, AnUnknownOneIsRefused) {
  EXPECT_THAT(twin_with({"overflow"}).failure, HasSubstr("no pass called overflow"));
}

TEST(Passes, TheSharedHeadersReachTheDriverWithoutTheirHostParts) {
  const std::string source = twin_with({kRacesPass}).units.at(0).source;
  EXPECT_THAT(source, HasSubstr("clsan_LogEntry"));
  EXPECT_THAT(source, Not(HasSubstr("#include")));
}

}  // namespace
}  // namespace clsan::compiler
