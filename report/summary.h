#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/options.h"
#include "report/finding.h"
#include "report/reporter.h"

namespace clsan::report {

/// How often one written finding occurred, with enough of it to tell which.
struct Tally {
  std::uint64_t finding = 0;  ///< Its place among the findings that this process wrote, from 1.
  std::uint64_t occurrences = 1;
  Kind kind{};
  Severity severity{};
  std::optional<std::string> kernel;
  std::optional<std::uint32_t> arg_index;
  std::optional<std::string> arg_name;
};

struct Summary {
  config::Mode mode{};
  std::uint64_t errors = 0;
  std::uint64_t warnings = 0;
  std::uint64_t suppressed = 0;
  std::uint64_t unlisted = 0;   ///< Occurrences of findings beyond the limit of distinct ones.
  std::uint64_t fallbacks = 0;  ///< Launches that ran without the checks that the mode promises.
  std::optional<Totals> totals;
  std::vector<Tally> repeats;
};

}  // namespace clsan::report
