#include "report/duplicates.h"

#include <algorithm>

namespace clsan::report {

Duplicates::Entry Duplicates::enter(const Finding& finding) {
  const Stack stack = finding.stacks.empty() ? Stack() : finding.stacks.front().stack;
  // References, so that a repeat allocates nothing.
  const auto key = std::tie(stack, finding.kind, finding.severity, finding.kernel, finding.arg_index, finding.arg_name,
                            finding.file, finding.line, finding.column, finding.variant);
  if (const auto known = findings_.find(key); known != findings_.end()) {
    ++known->second.occurrences;
    return Entry::repeat;
  }

  std::uint64_t& distinct = finding.severity == Severity::error ? errors_ : warnings_;
  if (distinct == kLimit) {
    ++unlisted_;
    return Entry::over_limit;
  }
  findings_.emplace(key, Tally{.finding = findings_.size() + 1,
                               .kind = finding.kind,
                               .severity = finding.severity,
                               .kernel = finding.kernel,
                               .arg_index = finding.arg_index,
                               .arg_name = finding.arg_name});
  ++distinct;
  return Entry::first;
}

Duplicates::Entry Duplicates::enter(const Note& note) {
  std::pair key{note.message, note.kernel};
  if (notes_.contains(key)) return Entry::repeat;
  if (notes_.size() == kLimit) return Entry::over_limit;
  notes_.insert(std::move(key));
  return Entry::first;
}

Summary Duplicates::summary() const {
  Summary summary{.errors = errors_, .warnings = warnings_, .unlisted = unlisted_};
  for (const auto& [key, tally] : findings_) {
    if (tally.occurrences > 1) summary.repeats.push_back(tally);
  }
  std::ranges::sort(summary.repeats, {}, &Tally::finding);
  return summary;
}

}  // namespace clsan::report
