#include "report/duplicates.h"

#include <gtest/gtest.h>

namespace clsan::report {
namespace {

using Entry = Duplicates::Entry;

TEST(Duplicates, AnotherLaunchOrOffsetIsARepeat) {
  Duplicates duplicates;
  EXPECT_EQ(duplicates.enter(Finding{.message = "a", .kernel = "k", .launch = 1, .offset = 4}), Entry::first);
  EXPECT_EQ(duplicates.enter(Finding{.message = "b", .kernel = "k", .launch = 2, .offset = 8}), Entry::repeat);
  EXPECT_EQ(duplicates.summary().errors, 1);
  EXPECT_EQ(duplicates.summary().repeats.at(0).occurrences, 2);
}

TEST(Duplicates, EachPartOfTheSiteSetsFindingsApart) {
  const std::vector<Finding> findings{{},
                                      {.kind = Kind::leak},
                                      {.severity = Severity::warning},
                                      {.kernel = "k"},
                                      {.arg_index = 1},
                                      {.line = 3},
                                      {.stacks = {{"at", Stack::capture()}}},
                                      {.variant = "before"}};
  Duplicates duplicates;
  for (const Finding& finding : findings) EXPECT_EQ(duplicates.enter(finding), Entry::first);
  EXPECT_TRUE(duplicates.summary().repeats.empty());
}

TEST(Duplicates, FloodOfWarningsIsBoundedAndLeavesRoomForErrors) {
  Duplicates duplicates;
  for (std::uint32_t line = 0; line < Duplicates::kLimit + 5; ++line) {
    duplicates.enter(Finding{.severity = Severity::warning, .line = line});
  }
  EXPECT_EQ(duplicates.enter(Finding{}), Entry::first);
  EXPECT_EQ(duplicates.summary().warnings, Duplicates::kLimit);
  EXPECT_EQ(duplicates.summary().unlisted, 5);
}

TEST(Duplicates, EachScopeHasItsOwnLimitAndAForgottenOneKeepsItsCounts) {
  Duplicates duplicates;
  for (ScopeId scope = 1; scope <= Duplicates::kLimit + 5; ++scope) {
    ASSERT_EQ(duplicates.enter(Finding{.scope_id = scope}), Entry::first);
    if (scope == 7) duplicates.enter(Finding{.scope_id = scope});
    duplicates.forget(scope);
  }
  const Summary summary = duplicates.summary();
  EXPECT_EQ(summary.errors, Duplicates::kLimit + 5);
  ASSERT_EQ(summary.repeats.size(), 1);
  EXPECT_EQ(summary.repeats[0].finding, 7);
}

}  // namespace
}  // namespace clsan::report
