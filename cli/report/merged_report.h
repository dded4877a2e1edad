#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "cli/report/record.h"

namespace clsan::cli::merge {

/// A finding as it was first logged, standing for all that are the same.
struct MergedFinding : LoggedFinding {
  std::string log;
  std::uint64_t log_line = 0;
  std::uint64_t processes = 0;
  std::uint64_t occurrences = 0;

  [[nodiscard]] bool is_error() const { return finding.severity == report::Severity::error; }
  [[nodiscard]] bool fails(bool strict) const { return strict || is_error(); }
};

/// What a set of logs holds.
struct MergedReport {
  std::vector<MergedFinding> findings;  ///< Errors first, and otherwise as first seen.
  std::vector<report::Note> notes;
  std::map<std::string, double> scopes;  ///< The seconds that each has taken, by its label.
  Counts counts;
  std::set<std::string> modes;
  std::uint64_t processes = 0;
  std::uint64_t unfinished = 0;  ///< Processes that logged a finding and no summary.
};

}  // namespace clsan::cli::merge
