#include "config/paths.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "config/options.h"

namespace clsan::config {
namespace {

TEST(Paths, ExpandProcessHostAndPercent) {
  std::array<char, 256> host{};
  ASSERT_EQ(::gethostname(host.data(), host.size()), 0);
  EXPECT_EQ(expand_path("a.%p.%h.%%p"), "a." + std::to_string(::getpid()) + '.' + host.data() + ".%p");
}

TEST(Paths, AVariablesValueIsNotExpandedAgain) {
  ::setenv("CLSAN_TEST_RANK", "%p", 1);
  EXPECT_EQ(expand_path("r%q{CLSAN_TEST_RANK}.log"), "r%p.log");
}

TEST(Paths, AnUnsetVariableFailsOnlyWhenExpanded) {
  EXPECT_NO_THROW(check_pattern("%q{CLSAN_TEST_UNSET}"));
  EXPECT_FALSE(can_expand("%q{CLSAN_TEST_UNSET}"));
  EXPECT_THROW(expand_path("%q{CLSAN_TEST_UNSET}"), Error);
}

TEST(Paths, OnlyTheProcessIdMakesALogPerProcess) {
  EXPECT_TRUE(is_per_process("a.%%%p"));
  EXPECT_FALSE(is_per_process("a.%%p.%h.%q{HOME}"));
}

TEST(Paths, MalformedPatternsAreRejected) {
  for (const char* pattern : {"%", "%z", "%q", "%q{", "%q{}", "%qA}"}) {
    EXPECT_THROW(check_pattern(pattern), Error) << pattern;
  }
}

}  // namespace
}  // namespace clsan::config
