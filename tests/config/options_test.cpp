#include "config/options.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "config/table.h"

namespace clsan::config {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string error_from(const std::string& text) {
  try {
    parse(text);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(Options, EmptySettingsGiveTheDefaults) {
  EXPECT_EQ(parse(""), Options{});
  EXPECT_EQ(parse(":: :\n"), Options{});
}

TEST(Options, EachKeySetsItsOwnField) {
  EXPECT_EQ(parse("mode=fast"), Options{.mode = Mode::fast});
  EXPECT_EQ(parse("log-file=a=b.%p"), Options{.log_file = "a=b.%p"});
  EXPECT_EQ(parse("json=b"), Options{.json = "b"});
  EXPECT_EQ(parse("error-exitcode=0"), Options{.error_exitcode = 0});
  EXPECT_EQ(parse("redzone=0"), Options{.redzone = 0});
  EXPECT_EQ(parse("stand-ins=0"), Options{.stand_ins = false});
  EXPECT_EQ(parse("leaks=Off"), Options{.leaks = false});
  EXPECT_EQ(parse("halt-on-error=yes"), Options{.halt_on_error = true});
  EXPECT_EQ(parse(" strict"), Options{.strict = true});
}

TEST(Options, TheLastSettingOfAKeyWins) { EXPECT_EQ(parse("json=a:leaks=0:json=b:leaks=1"), Options{.json = "b"}); }

TEST(Options, BackslashPutsAColonInAValue) {
  EXPECT_EQ(parse(R"(json=a\:b\\:strict)"), (Options{.json = R"(a:b\)", .strict = true}));
  EXPECT_THAT(error_from(R"(json=a\)"), HasSubstr("backslash"));
}

TEST(Options, BlanksAroundKeysAndValuesAreDroppedUnlessEscaped) {
  EXPECT_EQ(parse(" json = a b :\n leaks=0\r\n"), (Options{.json = "a b", .leaks = false}));
  EXPECT_EQ(parse(R"(json=\ a\ )").json, " a ");
}

TEST(Options, AnotherToolsSeparatorIsNotTakenForPartOfAPath) {
  for (const char* text : {"json=a leaks=0", "json=a,leaks=0", "json=a; leaks=0"}) {
    EXPECT_EQ(error_from(text), "put ':' between settings, before 'leaks=0'");
  }
  EXPECT_EQ(parse(serialize({.json = "a,leaks=0"})).json, "a,leaks=0");
}

TEST(Options, SizesTakeKAndM) {
  EXPECT_EQ(parse("redzone=16k").redzone, 16384U);
  EXPECT_EQ(parse("redzone=64M").redzone, 67108864U);
}

TEST(Options, LaunchesArePickedByKernelAndNumber) {
  const Options options = parse("capture-launches=blur@12,sum_*@100-110,scan");
  EXPECT_EQ(options.capture_launches, (std::vector<LaunchChoice>{{"blur", 12, 12}, {"sum_*", 100, 110}, {"scan"}}));
  EXPECT_EQ(parse(serialize(options)), options);
  for (const std::string bad : {"blur@", "blur@0", "blur@3-2", "blur@1-", "blur@x", "@3", "12", "blur#3"})
    EXPECT_THAT(error_from("capture-launches=" + bad), HasSubstr("as in blur@12")) << bad;
}

TEST(Options, ABadValueNamesItsKey) {
  for (const std::string setting :
       {"redzone=65M", "redzone=67108865", "redzone=-1", "redzone=1.5K", "redzone=K", "redzone=", "redzone",
        "redzone=18014398509481984K", "redzone=99999999999999999999999", "error-exitcode=256", "error-exitcode=-1",
        "leaks=maybe", "mode=slow", "json=%x", "json=a%", "log-file=%q{A"}) {
    EXPECT_THAT(error_from(setting), HasSubstr("option '" + setting.substr(0, setting.find('=')) + "'")) << setting;
  }
}

TEST(Options, AnUnknownKeyNamesTheNearest) {
  EXPECT_EQ(error_from("redzon=1"), "unknown option 'redzon'; the nearest is 'redzone'");
  EXPECT_THAT(error_from("HALT_ON_ERROR=1"), HasSubstr("'halt-on-error'"));
  EXPECT_THAT(error_from("log=x"), HasSubstr("'log-file'"));
  EXPECT_THAT(error_from("exitcode=1"), HasSubstr("'error-exitcode'"));
}

TEST(Options, AnUnknownModeNamesTheNearest) { EXPECT_THAT(error_from("mode=fats"), HasSubstr("'fast'")); }

TEST(Options, ControlCharactersAreSpelledOutInMessages) {
  EXPECT_THAT(error_from("leaks=\x1b[2J\n\xc2\x9bé"),
              AllOf(HasSubstr(R"(\x1b[2J\x0a\xc2\x9bé)"), Not(HasSubstr("\n"))));
}

TEST(Options, EveryRowReadsItsOwnDefault) {
  Options options;
  for (const Option& option : table()) set(options, find_option(option.key), option.write({}));
  EXPECT_EQ(options, Options{});
}

}  // namespace
}  // namespace clsan::config
