#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "config/options.h"
#include "report/finding.h"
#include "report/rules.h"
#include "report/symbols/symbolizer.h"

namespace clsan::report {

/// The options suppressions and write-suppressions. Not thread-safe.
class Suppressions {
 public:
  Suppressions() = default;
  /// Throws config::Error when one file cannot be read or the other cannot be written.
  explicit Suppressions(const config::Options& options);

  /// Whether a rule may match by the host's stack.
  [[nodiscard]] bool need_stacks() const;
  bool cover(const Finding& finding, Symbolizer& symbolizer);
  /// Adds a rule for the finding to the file being written, if there is one and it lacks that rule. Throws
  /// config::Error.
  void write_rule_for(const Finding& finding);

 private:
  using Name = std::optional<std::string>;
  using Number = std::optional<std::uint32_t>;
  using Subject = std::tuple<Stack, Kind, Name, Number, Name>;
  /// With the file, line and function in kernel source, and those of the other place.
  using PlacedSubject = std::tuple<Stack, Kind, Name, Number, Name, Name, Number, Name, Name, Number, Name>;

  std::vector<Rule> rules_;
  std::map<PlacedSubject, bool, std::less<>> verdicts_;
  std::string written_to_;  ///< A pattern, so that a forked child expands it anew.
  std::set<Subject> written_;
};

/// For the clsan command: throws the config::Error that each of its processes would.
void check_suppressions(config::Options options);

}  // namespace clsan::report
