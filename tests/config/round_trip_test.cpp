#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cstdlib>

#include "config/options.h"
#include "config/paths.h"

namespace clsan::config {
namespace {

// Half of the characters mean something to the syntax.
std::string any_path() {
  return *rc::gen::container<std::string>(
      rc::gen::oneOf(rc::gen::elementOf(std::string(":\\=% pq{}\n")), rc::gen::nonZero<char>()));
}

bool any_switch() { return *rc::gen::arbitrary<bool>(); }

TEST(OptionSyntax, AnyOptionsSurviveTheTripToTheLayer) {
  ::setenv("RC_PARAMS", "seed=1 max_success=500", 0);
  EXPECT_TRUE(rc::check([] {
    const std::string path = any_path();
    const Options options{.log_file = literal_pattern(path),
                          .json = literal_pattern(any_path()),
                          .error_exitcode = *rc::gen::inRange(0, 256),
                          .redzone = *rc::gen::inRange<std::size_t>(0, (64U << 20U) + 1),
                          .stand_ins = any_switch(),
                          .leaks = any_switch(),
                          .halt_on_error = any_switch(),
                          .strict = any_switch(),
                          .cache_dir = literal_pattern(any_path()),
                          .cache_size = *rc::gen::inRange<std::size_t>(0, 1025) << *rc::gen::inRange(0, 31),
                          .compiler_timeout = *rc::gen::inRange(1, 86401),
                          .build_timeout = *rc::gen::inRange(1, 86401),
                          .builders = any_switch() ? std::optional{*rc::gen::inRange(0, 65)} : std::nullopt,
                          .early_proofs = any_switch(),
                          .wait_for_twins = any_switch(),
                          .lean_twins = any_switch(),
                          .trust_repeats = any_switch()};
    const Options received = parse(serialize(options));
    RC_ASSERT(received == options);
    RC_ASSERT(expand_path(received.log_file) == path);
  }));
}

}  // namespace
}  // namespace clsan::config
