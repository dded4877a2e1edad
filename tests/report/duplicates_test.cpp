#include "report/duplicates.h"

#include <gtest/gtest.h>

namespace clsan::report {
namespace {

using Entry = Ledger::Entry;

TEST(Ledger, AnotherLaunchOrOffsetIsARepeat) {
  Ledger ledger;
  EXPECT_EQ(ledger.enter(Finding{.message = "a", .kernel = "k", .launch = 1, .offset = 4}), Entry::first);
  EXPECT_EQ(ledger.enter(Finding{.message = "b", .kernel = "k", .launch = 2, .offset = 8}), Entry::repeat);
  EXPECT_EQ(ledger.summary().errors, 1);
  EXPECT_EQ(ledger.summary().repeats.at(0).occurrences, 2);
}

TEST(Ledger, EachPartOfTheSiteSetsFindingsApart) {
  const std::vector<Finding> findings{{},
                                      {.kind = Kind::leak},
                                      {.severity = Severity::warning},
                                      {.kernel = "k"},
                                      {.arg_index = 1},
                                      {.line = 3},
                                      {.stacks = {{"at", Stack::capture()}}},
                                      {.variant = "before"}};
  Ledger ledger;
  for (const Finding& finding : findings) EXPECT_EQ(ledger.enter(finding), Entry::first);
  EXPECT_TRUE(ledger.summary().repeats.empty());
}

TEST(Ledger, FloodOfWarningsIsBoundedAndLeavesRoomForErrors) {
  Ledger ledger;
  for (std::uint32_t line = 0; line < Ledger::kLimit + 5; ++line) {
    ledger.enter(Finding{.severity = Severity::warning, .line = line});
  }
  EXPECT_EQ(ledger.enter(Finding{}), Entry::first);
  EXPECT_EQ(ledger.summary().warnings, Ledger::kLimit);
  EXPECT_EQ(ledger.summary().unlisted, 5);
}

}  // namespace
}  // namespace clsan::report
