#include "report/duplicates.h"

#include <algorithm>

namespace clsan::report {
namespace {

/// It has references, so that a repeat allocates nothing.
auto key_of(const Finding& finding) {
  return std::tuple_cat(std::tuple{finding.stacks.empty() ? Stack() : finding.stacks.front().stack},
                        std::tie(finding.kind, finding.severity, finding.kernel, finding.arg_index, finding.arg_name,
                                 finding.file, finding.line, finding.column, finding.variant));
}

}  // namespace

bool Duplicates::has(const Finding& finding) const {
  const auto seen = scopes_.find(finding.scope_id);
  return seen != scopes_.end() && seen->second.findings.contains(key_of(finding));
}

Duplicates::Entry Duplicates::enter(const Finding& finding) {
  const auto key = key_of(finding);
  OfScope& seen = scopes_[finding.scope_id];
  if (const auto known = seen.findings.find(key); known != seen.findings.end()) {
    ++known->second.occurrences;
    return Entry::repeat;
  }

  const bool is_error = finding.severity == Severity::error;
  std::uint64_t& distinct = is_error ? seen.errors : seen.warnings;
  if (distinct == kLimit) {
    ++unlisted_;
    return Entry::over_limit;
  }
  seen.findings.emplace(key, Tally{.finding = errors_ + warnings_ + 1,
                                   .kind = finding.kind,
                                   .severity = finding.severity,
                                   .kernel = finding.kernel,
                                   .arg_index = finding.arg_index,
                                   .arg_name = finding.arg_name});
  ++distinct;
  ++(is_error ? errors_ : warnings_);
  return Entry::first;
}

Duplicates::Entry Duplicates::enter(const Note& note, ScopeId scope) {
  auto& notes = scopes_[scope].notes;
  std::pair key{note.message, note.kernel};
  if (notes.contains(key)) return Entry::repeat;
  if (notes.size() == kLimit) return Entry::over_limit;
  notes.insert(std::move(key));
  return Entry::first;
}

void Duplicates::forget(ScopeId scope) {
  const auto node = scopes_.extract(scope);
  if (!node) return;
  for (const auto& [key, tally] : node.mapped().findings) {
    if (tally.occurrences > 1 && forgotten_repeats_.size() < kLimit) forgotten_repeats_.push_back(tally);
  }
}

Summary Duplicates::summary() const {
  Summary summary{.errors = errors_, .warnings = warnings_, .unlisted = unlisted_, .repeats = forgotten_repeats_};
  for (const auto& [scope, seen] : scopes_) {
    for (const auto& [key, tally] : seen.findings) {
      if (tally.occurrences > 1) summary.repeats.push_back(tally);
    }
  }
  std::ranges::sort(summary.repeats, {}, &Tally::finding);
  return summary;
}

}  // namespace clsan::report
