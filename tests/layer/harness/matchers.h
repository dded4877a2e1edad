#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <vector>

#include "harness/result.h"

namespace clsan::testing {

struct Absent {};
inline constexpr Absent kAbsent;

/// What one field of a record must be: a text, a number, a match for a string matcher, or kAbsent.
struct Field {
  Field(std::string key, const char* text) : name(std::move(key)), value(std::string(text)) {}
  Field(std::string key, long long number) : name(std::move(key)), value(std::to_string(number)) {}
  Field(std::string key, int number) : Field(std::move(key), static_cast<long long>(number)) {}
  Field(std::string key, long number) : Field(std::move(key), static_cast<long long>(number)) {}
  Field(std::string key, ::testing::Matcher<const std::string&> matcher)
      : name(std::move(key)), value(std::move(matcher)) {}
  Field(std::string key, Absent) : name(std::move(key)) {}

  std::string name;
  std::optional<::testing::Matcher<const std::string&>> value;
};

using Fields = std::initializer_list<Field>;
using ResultMatcher = ::testing::Matcher<const Result&>;

/// A text with all of these in it.
::testing::Matcher<const std::string&> Mentions(std::initializer_list<std::string> parts);

ResultMatcher HasFinding(Fields fields);
ResultMatcher HasNote(Fields fields = {});
ResultMatcher HasSummary(Fields fields = {});
ResultMatcher HasFindings(std::size_t count);
ResultMatcher ExitsWith(int status);
/// Standard output is exactly this.
ResultMatcher Prints(const std::string& text);
/// Standard error has all of these in it.
ResultMatcher Logs(std::initializer_list<std::string> parts);

/// The program succeeded, and this error is the one finding.
ResultMatcher HasOnlyError(Fields fields);
/// The program succeeded, and this warning is the one finding.
ResultMatcher HasOnlyWarning(Fields fields);
/// The program succeeded, and the layer was there and found nothing.
ResultMatcher IsClean();

inline constexpr int kErrorExitCode = 66;

}  // namespace clsan::testing
