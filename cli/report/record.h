#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/finding.h"
#include "report/symbols/frame.h"

/// `clsan report`: JSON logs, read back and merged.
namespace clsan::cli::merge {

struct LoggedFinding {
  std::string kind;  ///< As logged, since a later clsan may know more kinds than this one.
  report::Finding finding;
  std::vector<report::Backtrace> backtraces;
};

struct Counts {
  std::uint64_t suppressed = 0;
  std::uint64_t unlisted = 0;
  std::uint64_t launches = 0;
  std::uint64_t launches_instrumented = 0;
  std::uint64_t launches_excluded = 0;
  std::uint64_t fallbacks = 0;
  std::uint64_t peak_bytes = 0;  ///< Of several processes, the highest.
  std::uint64_t peak_objects = 0;
};

struct LoggedSummary {
  std::string mode;
  Counts counts;
  std::map<std::uint64_t, std::uint64_t> repeats;  ///< Occurrences, by the finding's place in its process, from 1.
};

/// The end of one run of a scope.
struct LoggedScope {
  std::string label;
  double seconds = 0;
};

struct OtherType {};

struct Record {
  std::int64_t pid = 0;
  std::variant<OtherType, LoggedFinding, report::Note, LoggedSummary, LoggedScope> content;
};

struct BadRecord : std::runtime_error {
  explicit BadRecord(const std::string& reason, bool ends_early = false)
      : std::runtime_error(reason), cut_off(ends_early) {}
  bool cut_off;
};

/// Reads one line of a log. Throws BadRecord.
Record parse_record(std::string_view line);

/// The text as a log would give it back, with U+FFFD for bytes that are not UTF-8.
std::string as_logged(const std::string& text);

/// The finding's own place in the kernel's source.
report::Excerpt excerpt_of(const report::Finding& finding);

}  // namespace clsan::cli::merge
