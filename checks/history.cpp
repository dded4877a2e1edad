#include "checks/history.h"

#include <ranges>

#include "checks/missing_dependency.h"

namespace clsan::checks {
namespace {

bool may_clash(const Use& a, const Use& b) {
  return (a.writes || b.writes) && a.extent.meets(b.extent) && !a.command->stamp.is_ordered_with(b.command->stamp);
}

/// Whether all that clashes with the earlier use from now on would also clash with the later.
bool supersedes(const Use& later, const Use& earlier) {
  if (!earlier.command->stamp.is_in(later.command->stamp.clock)) return false;
  if (!later.is_launch()) {
    return (later.writes || !earlier.writes) && later.extent.covers(earlier.extent) && is_solid(later);
  }
  return later.argument == earlier.argument && is_same_launch(*later.command, *earlier.command);
}

}  // namespace

Side History::Entry::side() {
  if (!footprint) footprint = footprint_of(use);
  return {use, *footprint};
}

/// A search can take a hundred times as long as an enqueue, and a program that interleaves launches needs it for each.
bool History::is_search_due() {
  constexpr std::uint64_t kAllAtFirst = 256;
  constexpr std::uint64_t kThenOneIn = 251;  // A prime, so as not to fall in step with the program's loops.
  ++searches_;
  return searches_ <= kAllAtFirst || searches_ % kThenOneIn == 0;
}

std::optional<report::Finding> History::compare(const shadow::Memory& whole, Entry& later) {
  std::optional<report::Finding> warning;
  for (Entry& earlier : std::views::reverse(entries_)) {
    if (!may_clash(earlier.use, later.use)) continue;
    if (needs_search(earlier.side(), later.side()) && !is_search_due()) continue;
    const auto clash = find_clash(earlier.side(), later.side());
    if (clash && clash->is_proven) return missing_dependency(whole, earlier.use, later.use, *clash);
    if (clash && !warning) warning = missing_dependency(whole, earlier.use, later.use, *clash);
  }
  return warning;
}

std::optional<report::Finding> History::add(const shadow::Memory& whole, Use use, const Clock& over) {
  Entry entry{std::move(use)};
  auto finding = compare(whole, entry);
  std::erase_if(entries_, [&](const Entry& earlier) {
    return earlier.use.command->stamp.is_in(over) || supersedes(entry.use, earlier.use);
  });
  if (entry.use.command->stamp.is_in(over)) return finding;
  if (entries_.size() == kMostUses) entries_.erase(entries_.begin());
  entries_.push_back(std::move(entry));
  return finding;
}

}  // namespace clsan::checks
