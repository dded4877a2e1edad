#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "report/json.h"
#include "report/text.h"
#include "support/text.h"

namespace clsan::report {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

Finding overflow() {
  return {.kind = Kind::oob_write,
          .message = "It wrote past the end.",
          .details = {"96 bytes changed."},
          .hint = "Check the index.",
          .kernel = "square",
          .arg_index = 0,
          .offset = -4};
}

std::vector<Backtrace> backtraces() {
  return {{"created at", {{"make", "/src/app.c", 19, "/bin/app", 0x10}, {"", "", 0, "/lib/libx.so", 0x2a}}},
          {"enqueued at", {{"main", "/src/app.c", 23, "/bin/app", 0x20}}}};
}

TEST(Text, FindingSaysWhatThenWhyThenWhere) {
  EXPECT_EQ(to_text(overflow(), backtraces()), R"(clsan: error: out-of-bounds write in kernel square [oob-write]
  It wrote past the end.
  96 bytes changed.
  hint: Check the index.
  created at   make  app.c:19
               libx.so+0x2a
  enqueued at  main  app.c:23
)");
}

TEST(Text, LongStackIsCutToSixFrames) {
  const std::vector<Backtrace> deep{{"created at", std::vector<Frame>(20, Frame{"f"})}};
  EXPECT_EQ(std::ranges::count(to_text(Finding{}, deep), '\n'), 1 + 6);
}

TEST(Text, UsersNamesCannotCommandTheTerminal) {
  EXPECT_THAT(to_text(Finding{.kernel = "a\x1b[2J\nb"}, {}), HasSubstr(R"(a\x1b[2J\x0ab)"));
}

TEST(Printable, ValidTextIsUnchanged) { EXPECT_EQ(printable("größe 数 😀"), "größe 数 😀"); }

TEST(Printable, InvalidUtf8AndWideControlsAreEscaped) {
  EXPECT_EQ(printable("a\xff"), R"(a\xff)");
  EXPECT_EQ(printable("\xe6\x95"), R"(\xe6\x95)");
  EXPECT_EQ(printable("\xc0\x9b"), R"(\xc0\x9b)");
  EXPECT_EQ(printable("\xc2\x9b"), R"(\xc2\x9b)");
  EXPECT_EQ(printable("\xed\xa0\x80"), R"(\xed\xa0\x80)");
}

TEST(Json, FindingHoldsOnlyTheFieldsThatApply) {
  Json expected = Json::parse(R"({
    "schema": 1, "type": "finding", "kind": "oob-write", "severity": "error", "message": "It wrote past the end.",
    "details": ["96 bytes changed."], "hint": "Check the index.", "kernel": "square", "arg_index": 0, "offset": -4,
    "stacks": [
      {"label": "created at", "frames": [
        {"function": "make", "file": "/src/app.c", "line": 19, "module": "/bin/app", "address": "0x10"},
        {"module": "/lib/libx.so", "address": "0x2a"}]},
      {"label": "enqueued at", "frames": [
        {"function": "main", "file": "/src/app.c", "line": 23, "module": "/bin/app", "address": "0x20"}]}]})");
  expected["pid"] = getpid();
  EXPECT_EQ(Json::parse(to_json(overflow(), backtraces())), expected);
}

TEST(Json, RecordIsOneLineOfValidUtf8) {
  const std::string record = to_json(Note{"a\xff\nz"});
  EXPECT_EQ(record.find('\n'), record.size() - 1);
  EXPECT_EQ(Json::parse(record)["message"], "a\uFFFD\nz");
}

}  // namespace
}  // namespace clsan::report
