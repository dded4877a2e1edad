#include "report/journal.h"

#include <gtest/gtest.h>

namespace clsan::report {
namespace {

TEST(Journal, OldReportsLoseTheirTextAndKeepTheirNumbersAndFlags) {
  Journal journal;
  journal.add(1, {"first", "{}"});
  for (int large = 0; large < 4; ++large) journal.add(2 | 4, {std::string(Journal::kMostBytes / 4, 'x'), ""});
  journal.add(4, {"last", "{}"});
  EXPECT_EQ(journal.find(0), nullptr);
  EXPECT_EQ(journal.flags_of(0), 1);
  EXPECT_EQ(journal.find(5)->text, "last");
  EXPECT_EQ(journal.find(6), nullptr);
  EXPECT_EQ(journal.count(1 | 2), 5);
}

}  // namespace
}  // namespace clsan::report
