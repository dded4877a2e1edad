#include "harness/matchers.h"

#include <algorithm>
#include <functional>

namespace clsan::testing {
namespace {

using ::testing::AllOf;
using ::testing::PrintToString;

class Condition {
 public:
  using is_gtest_matcher = void;

  Condition(std::string description, std::function<bool(const Result&)> holds)
      : description_(std::move(description)), holds_(std::move(holds)) {}

  bool MatchAndExplain(const Result& result, std::ostream*) const { return holds_(result); }
  void DescribeTo(std::ostream* stream) const { *stream << description_; }
  void DescribeNegationTo(std::ostream* stream) const { *stream << "not (" << description_ << ")"; }

 private:
  std::string description_;
  std::function<bool(const Result&)> holds_;
};

std::string describe(const ::testing::Matcher<const std::string&>& matcher) {
  return ::testing::DescribeMatcher<const std::string&>(matcher);
}

bool matches(const Record& record, const std::vector<Field>& fields) {
  return std::ranges::all_of(fields, [&](const Field& field) {
    const auto found = record.find(field.name);
    return found == record.end() ? !field.value : field.value && field.value->Matches(found->second);
  });
}

ResultMatcher HasRecord(const std::string& type, std::vector<Record> Result::* list, const std::vector<Field>& fields) {
  std::string description = "has a " + type;
  for (const Field& field : fields) {
    description += "\n    whose " + field.name + " " + (field.value ? describe(*field.value) : "is absent");
  }
  return Condition(description, [=](const Result& result) {
    return std::ranges::any_of(result.*list, [&](const Record& record) { return matches(record, fields); });
  });
}

}  // namespace

::testing::Matcher<const std::string&> Mentions(std::initializer_list<std::string> parts) {
  std::vector<::testing::Matcher<const std::string&>> matchers;
  for (const std::string& part : parts) matchers.emplace_back(::testing::HasSubstr(part));
  return ::testing::AllOfArray(matchers);
}

ResultMatcher HasFinding(Fields fields) { return HasRecord("finding", &Result::findings, fields); }

ResultMatcher HasNote(Fields fields) { return HasRecord("note", &Result::notes, fields); }

ResultMatcher HasSummary(Fields fields) { return HasRecord("summary", &Result::summaries, fields); }

ResultMatcher HasFindings(std::size_t count) {
  return Condition("has " + std::to_string(count) + " findings",
                   [=](const Result& result) { return result.findings.size() == count; });
}

ResultMatcher ExitsWith(int status) {
  return Condition("exits with " + std::to_string(status),
                   [=](const Result& result) { return result.status == status; });
}

ResultMatcher Prints(const std::string& text) {
  return Condition("prints " + PrintToString(text), [=](const Result& result) { return result.out == text; });
}

ResultMatcher Logs(std::initializer_list<std::string> parts) {
  const auto matcher = Mentions(parts);
  return Condition("standard error " + describe(matcher),
                   [=](const Result& result) { return matcher.Matches(result.err); });
}

ResultMatcher HasOnlyError(Fields fields) {
  return AllOf(ExitsWith(kErrorExitCode), HasFindings(1), HasFinding({{"severity", "error"}}), HasFinding(fields));
}

ResultMatcher HasOnlyWarning(Fields fields) {
  return AllOf(ExitsWith(0), HasFindings(1), HasFinding({{"severity", "warning"}}), HasFinding(fields));
}

ResultMatcher IsClean() { return AllOf(ExitsWith(0), HasFindings(0), HasSummary()); }

}  // namespace clsan::testing
