#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cli/report/merged_report.h"

namespace clsan::cli::merge {

/// Folds records as they come, so that memory grows with distinct findings and not with the logs.
class Merger {
 public:
  void add(Record record, const std::string& log, std::uint64_t line);

  /// Call after each log: processes on different hosts may have the same id.
  void end_log();

  MergedReport finish() &&;

 private:
  struct Process {
    std::vector<std::size_t> findings;  ///< Indices into the digest, in the order of the log.
    std::set<std::size_t> distinct;
    std::map<std::string, std::map<std::string, std::size_t>> variants;  ///< Numbers for each identity's messages.
  };

  void add_finding(Process& process, MergedFinding first_seen);
  void add_summary(const Process& process, const LoggedSummary& summary);

  MergedReport merged_;
  std::map<std::int64_t, Process> running_;
  std::map<std::pair<std::string, std::size_t>, std::size_t> indices_;
  std::set<std::pair<std::string, std::optional<std::string>>> notes_;
};

}  // namespace clsan::cli::merge
