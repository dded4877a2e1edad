#include "table.h"

#include <cstdio>

namespace clsan::bench {

bool Table::ReportContext(const Context& /*context*/) {
  std::printf("%-30s %10s %10s %8s  %-15s %6s\n", "workload", "bare us", "wrapped us", "ratio", "quartiles", "rounds");
  return true;
}

void Table::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type == Run::RT_Aggregate) continue;
    const char* name = run.run_name.function_name.c_str();
    if (run.error_occurred) {
      has_failures_ = true;
      std::printf("%-30s failed: %s\n", name, run.error_message.c_str());
      continue;
    }
    const auto counter = [&](const char* key) { return run.counters.at(key).value; };
    std::printf("%-30s %10.2f %10.2f %7.3fx  %6.3f - %-6.3f %6.0f\n", name, counter("bare_us"), counter("wrapped_us"),
                counter("ratio"), counter("ratio_q1"), counter("ratio_q3"), counter("rounds"));
  }
  std::fflush(stdout);
}

}  // namespace clsan::bench
