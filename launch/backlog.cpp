#include "launch/backlog.h"

#include <algorithm>

namespace clsan::launch {
namespace {

/// The entry's record, without the launches before the entry, which may have finished.
std::shared_ptr<const shadow::Launch> own_record(const Backlog::Entry& entry) {
  const shadow::Launch& shared = *entry.launch;
  if (shared.number == entry.number || shared.twin) return entry.launch;
  auto own = std::make_shared<shadow::Launch>(shared.signature, shared.arguments, shared.geometry, shared.enqueued_at,
                                              entry.number, shared.last_number.load());
  own->scope = shared.scope;
  return own;
}

}  // namespace

void Backlog::add(Entry&& entry) {
  if (!entries_.empty() && entries_.back().launch == entry.launch) {
    entries_.back().position = entry.position;
    entries_.back().results += entry.results;
    ++entries_.back().repeats;
    return;
  }
  constexpr size_t kFirstCapacity = 8;  // Each checkpoint begins a new backlog.
  if (entries_.empty()) entries_.reserve(kFirstCapacity);
  entry.enqueued = std::chrono::steady_clock::now();
  if (entries_.emplace_back(std::move(entry)).launch->twin) ++twins_;
}

void Backlog::retire(std::uint64_t position, Launches& twins) {
  const auto unfinished = std::ranges::upper_bound(entries_, position, {}, &Entry::position);
  if (twins.empty()) twins.reserve(std::min<size_t>(twins_, unfinished - entries_.begin()));
  for (auto entry = entries_.begin(); entry != unfinished; ++entry) {
    if (!entry->launch->twin) continue;
    twins.push_back(std::move(entry->launch));
    --twins_;
  }
  entries_.erase(entries_.begin(), unfinished);
}

Outstanding Backlog::outstanding() const {
  Outstanding all;
  for (const Entry& entry : entries_) all += {entry.results, entry.launch->twin ? entry.results : 0};
  return all;
}

void Backlog::list_twins(Launches& twins) const {
  for (const Entry& entry : entries_) {
    if (entry.launch->twin) twins.push_back(entry.launch);
  }
}

void Backlog::list_suspects(std::uint64_t position, std::vector<Suspect>& suspects) const {
  for (const Entry& entry : entries_) {
    if (entry.position <= position) continue;
    const auto same = std::ranges::find_if(suspects, [&](const Suspect& suspect) {
      return suspect.last->signature == entry.launch->signature && suspect.is_safe == entry.is_safe;
    });
    Suspect& suspect = same != suspects.end() ? *same : suspects.emplace_back();
    suspect.extend(own_record(entry));
    suspect.is_safe = entry.is_safe;
    suspect.has_changed |= entry.has_changed;
  }
}

Stall Backlog::stall(std::uint64_t position, std::chrono::steady_clock::time_point time) const {
  Stall stall;
  list_suspects(position, stall.suspects);
  for (const Entry& entry : entries_) {
    if (entry.position <= position) continue;
    stall.launches += entry.repeats + 1;
    stall.age = std::max(stall.age, time - entry.enqueued);
  }
  return stall;
}

}  // namespace clsan::launch
