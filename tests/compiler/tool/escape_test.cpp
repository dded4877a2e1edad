// No access escapes a check. The witness is Clang's code generator, which shares nothing with the rewriter but a
// parser.

#include <gmock/gmock.h>

#include "llvm_ir.h"
#include "tool.h"

namespace clsan::testing {
namespace {

using Counts = std::map<std::string, int>;

constexpr const char* kSource =
#include "accesses.cl.inc"
    ;

std::string twin_for(compiler::GroupSize largest_group) {
  const compiler::Unit unit{.source = kSource, .dialect = {.macros = {{"__IMAGE_SUPPORT__", "1"}}}};
  const compiler::Twin twin = compiler::twin_of({{{unit}}, largest_group});
  if (!twin.failure.empty()) throw std::runtime_error(twin.failure);
  return twin.units.at(0).source;
}

/// By function, without those that have none.
Counts count(int Accesses::* which, const std::string& source) {
  Counts counts;
  for (const auto& [function, accesses] : accesses_in(to_llvm_ir(source))) {
    if (accesses.*which > 0) counts[function] = accesses.*which;
  }
  return counts;
}

TEST(TwinEscape, OnlyAccessesThatAreProvenInRangeLackACheck) {
  EXPECT_EQ(count(&Accesses::unguarded, twin_for({8, 1, 1})), (Counts{{"proven", 4}}));
}

TEST(TwinEscape, LocalIdProvesNothingInALargerOrUnknownGroup) {
  EXPECT_EQ(count(&Accesses::unguarded, twin_for({9, 1, 1})), (Counts{{"proven", 3}}));
  EXPECT_EQ(count(&Accesses::unguarded, twin_for({})), (Counts{{"proven", 3}}));
}

TEST(TwinEscape, TwinLosesNoAccess) {
  Counts twin = count(&Accesses::all, twin_for({}));
  for (const auto& [function, accesses] : count(&Accesses::all, kSource)) {
    EXPECT_GE(twin[function], accesses) << function;
  }
}

TEST(TwinEscape, EveryAccessOfTheOriginalIsFlagged) {
  const Counts flagged = count(&Accesses::unguarded, kSource);
  EXPECT_EQ(flagged, count(&Accesses::all, kSource));
  EXPECT_THAT(flagged, ::testing::IsSupersetOf(Counts{{"spaces", 10}, {"built_ins", 14}, {"images", 2}}));
}

TEST(TwinEscape, CheckThatDoesNotGuardItsAccessIsFlagged) {
  const std::string source = R"(
    bool clsan_check(int i);
    void guarded(global int* p, int i) { if (clsan_check(i)) p[i] = 1; }
    void ignored(global int* p, int i) { clsan_check(i); p[i] = 1; }
    void inverted(global int* p, int i) { if (!clsan_check(i)) p[i] = 1; }
    void bypassed(global int* p, int i) { if (i || clsan_check(i)) p[i] = 1; }
    void afterwards(global int* p, int i) { if (clsan_check(i)) p[i] = 1; p[0] = 1; })";
  EXPECT_EQ(count(&Accesses::unguarded, source),
            (Counts{{"ignored", 1}, {"inverted", 1}, {"bypassed", 1}, {"afterwards", 1}}));
}

}  // namespace
}  // namespace clsan::testing
