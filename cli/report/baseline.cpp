// Each finding of the baseline excuses at most one of today's, which must have the same stable key. So if a faulty line
// is copied, one of the two findings is new. To tell which, findings are paired in rounds: first those that agree in
// everything, then those that have only moved, and last those that share no more than the key. What differs from a
// known finding only in its scope is known too, as one more test that meets an old fault has added no fault.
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

std::string key_alone(const LoggedFinding& logged) { return stable_key(logged); }

/// Logs of older releases do not say which frames are a library's.
std::string key_of_older_release(const LoggedFinding& logged) { return stable_key(logged, LibraryFrames::keep); }

constexpr auto kRounds = std::to_array<Likeness>(
    {all_with_lines, all_but_lines, key_and_callers, key_and_message, key_and_function, key_alone});

bool marks_library_frames(const MergedFinding* folded) {
  return !folded->backtraces.empty() && std::ranges::any_of(folded->backtraces[0].frames, &report::Frame::is_library);
}

/// Returns the baseline's findings that are still without a partner. `passed_over` gains those of today's that would
/// have had one, if another had not been first.
std::vector<const MergedFinding*> pair_off(std::vector<MergedFinding>& findings,
                                           const std::vector<const MergedFinding*>& unpaired, Likeness likeness,
                                           std::set<MergedFinding*>& passed_over) {
  std::map<std::string, std::vector<const MergedFinding*>> waiting;
  for (const MergedFinding* old : unpaired) waiting[likeness(*old)].push_back(old);
  for (MergedFinding& folded : findings) {
    const auto alike = folded.is_known ? waiting.end() : waiting.find(likeness(folded));
    if (alike == waiting.end()) continue;
    if (alike->second.empty()) {
      passed_over.insert(&folded);
    } else {
      alike->second.pop_back();
      folded.is_known = true;
    }
  }
  std::vector<const MergedFinding*> rest;
  for (const auto& [shared, olds] : waiting) rest.insert(rest.end(), olds.begin(), olds.end());
  return rest;
}

std::string site_in_any_scope(LoggedFinding logged) {
  logged.finding.scope.reset();
  return fmt::format("{} {}", key_and_callers(logged), fmt::join(line_numbers(logged), ","));
}

void excuse_in_other_scopes(std::vector<MergedFinding>& findings) {
  std::map<std::string, std::set<std::optional<std::string>>> scopes_of_known;
  for (const MergedFinding& folded : findings) {
    if (folded.is_known) scopes_of_known[site_in_any_scope(folded)].insert(folded.finding.scope);
  }
  for (MergedFinding& folded : findings) {
    const auto scopes = folded.is_known ? scopes_of_known.end() : scopes_of_known.find(site_in_any_scope(folded));
    if (scopes != scopes_of_known.end()) folded.is_known = !scopes->second.contains(folded.finding.scope);
  }
}

}  // namespace

void compare_with_baseline(MergedReport& merged, const MergedReport& baseline) {
  std::vector<const MergedFinding*> unpaired;
  unpaired.reserve(baseline.findings.size());
  for (const MergedFinding& old : baseline.findings) unpaired.push_back(&old);
  std::set<MergedFinding*> passed_over;
  for (const Likeness likeness : kRounds) unpaired = pair_off(merged.findings, unpaired, likeness, passed_over);
  const std::size_t marked = std::erase_if(unpaired, marks_library_frames);
  const std::size_t gone = marked + pair_off(merged.findings, unpaired, key_of_older_release, passed_over).size();
  excuse_in_other_scopes(merged.findings);
  for (MergedFinding* folded : passed_over) {
    folded->finding.details.emplace_back("Another finding fits the baseline equally well, so that may be the new one.");
  }
  const auto known = std::ranges::count(merged.findings, true, &MergedFinding::is_known);
  merged.baseline = {.known = static_cast<std::uint64_t>(known), .gone = gone};
}

}  // namespace clsan::cli::merge
