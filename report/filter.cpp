#include "report/filter.h"

#include <algorithm>

#include "report/reporter.h"
#include "report/rules.h"

namespace clsan::report {

bool is_excluded(const std::string& kernel) {
  const auto matches = [&](const std::string& glob) { return glob_matches(glob, kernel); };
  const config::Options& chosen = config::current();
  if (chosen.kernels.empty() && chosen.exclude_kernels.empty()) return false;
  return (!chosen.kernels.empty() && std::ranges::none_of(chosen.kernels, matches)) ||
         std::ranges::any_of(chosen.exclude_kernels, matches);
}

bool is_excluded(const Finding& finding) {
  // The first two would otherwise end the run unexplained, and the others are about the host's handles.
  constexpr std::array kKept{Kind::device_fault, Kind::hang, Kind::use_after_release, Kind::leak};
  return finding.kernel && std::ranges::count(kKept, finding.kind) == 0 && is_excluded(*finding.kernel);
}

}  // namespace clsan::report
