#pragma once

#include <benchmark/benchmark.h>

#include <vector>

namespace clsan::bench {

/// Prints one row for each Comparison.
class Table : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& context) override;
  void ReportRuns(const std::vector<Run>& runs) override;

  [[nodiscard]] bool has_failures() const { return has_failures_; }

 private:
  bool has_failures_ = false;
};

}  // namespace clsan::bench
