// Each finding of the baseline excuses at most one of today's, which must have the same stable key. So if a faulty line
// is copied, one of the two findings is new. To tell which, findings are paired in rounds: first those that agree in
// everything, then those that have only moved, and last those that share no more than the key.
#include "cli/report/baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "cli/report/fingerprint.h"

namespace clsan::cli::merge {
namespace {

/// What two findings must share to be paired in one round.
using Likeness = std::string (*)(const LoggedFinding&);

std::string key_and_function(const LoggedFinding& logged) {
  return fmt::format("{} {:?}", stable_key(logged), logged.finding.function.value_or(""));
}

std::string key_and_callers(const LoggedFinding& logged) { return stable_key(logged) + call_paths(logged); }

std::string key_and_message(const LoggedFinding& logged) { return stable_key(logged) + logged.finding.message; }

std::string all_but_lines(const LoggedFinding& logged) {
  return key_and_function(logged) + call_paths(logged) + logged.finding.message;
}

std::string all_with_lines(const LoggedFinding& logged) {
  return fmt::format("{} {}", all_but_lines(logged), fmt::join(line_numbers(logged), ","));
}

constexpr auto kRounds = std::to_array<Likeness>(
    {all_with_lines, all_but_lines, key_and_callers, key_and_message, key_and_function, stable_key});

/// Returns the baseline's findings that are still without a partner.
std::vector<const MergedFinding*> pair_off(std::vector<MergedFinding>& findings,
                                           const std::vector<const MergedFinding*>& unpaired, Likeness likeness) {
  std::multimap<std::string, const MergedFinding*> waiting;
  for (const MergedFinding* old : unpaired) waiting.emplace(likeness(*old), old);
  for (MergedFinding& folded : findings) {
    if (folded.is_known || waiting.empty()) continue;
    const auto [first, end] = waiting.equal_range(likeness(folded));
    if (first == end) continue;
    waiting.erase(first);
    folded.is_known = true;
  }
  std::vector<const MergedFinding*> rest;
  rest.reserve(waiting.size());
  for (const auto& [shared, old] : waiting) rest.push_back(old);
  return rest;
}

void admit_doubt(std::vector<MergedFinding>& findings) {
  std::set<std::string> known;
  for (const MergedFinding& folded : findings) {
    if (folded.is_known) known.insert(all_but_lines(folded));
  }
  for (MergedFinding& folded : findings) {
    if (folded.is_known || !known.contains(all_but_lines(folded))) continue;
    folded.finding.details.emplace_back(
        "A known finding differs from this one only in its lines. If they have moved, that one may be the new one.");
  }
}

}  // namespace

void compare_with_baseline(MergedReport& merged, const MergedReport& baseline) {
  std::vector<const MergedFinding*> unpaired;
  unpaired.reserve(baseline.findings.size());
  for (const MergedFinding& old : baseline.findings) unpaired.push_back(&old);
  for (const Likeness likeness : kRounds) unpaired = pair_off(merged.findings, unpaired, likeness);
  admit_doubt(merged.findings);
  merged.baseline = {.known = baseline.findings.size() - unpaired.size(), .gone = unpaired.size()};
}

}  // namespace clsan::cli::merge
