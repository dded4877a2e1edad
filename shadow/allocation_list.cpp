#include "shadow/allocation_list.h"

#include <algorithm>

#include "report/attempt.h"
#include "shadow/objects.h"

namespace clsan::shadow {
namespace {

constexpr size_t kMostInQuarantine = 1024;
constexpr size_t kMostBytesInQuarantine = size_t{64} << 20;

}  // namespace

void AllocationList::add(std::shared_ptr<const Memory> memory) {
  Dropped dropped;
  const std::lock_guard lock{mutex_};
  Entry entry{.padded = memory->allocation};
  entry.memory = std::move(memory);
  // Memory without red zones goes back to the driver before its end is heard of, so another thread may have it first.
  auto overlapped = entries_.lower_bound(entry.from());
  if (overlapped != entries_.begin() && std::prev(overlapped)->second.to() > entry.from()) --overlapped;
  while (overlapped != entries_.end() && overlapped->second.from() < entry.to()) unlist(overlapped++);
  const std::uintptr_t address = entry.memory->address;
  entries_.emplace_hint(overlapped, address, std::move(entry));
  note_change(dropped);
}

void AllocationList::free(const Memory& memory) {
  Dropped dropped;
  const std::lock_guard lock{mutex_};
  const auto found = entries_.find(memory.address);
  if (found == entries_.end() || found->second.memory.get() != &memory) return;
  Entry& entry = found->second;
  if (entry.padded && entry.padded->zones.total() <= kMostBytesInQuarantine) {
    quarantine_.push_back(memory.address);
    quarantined_bytes_ += entry.padded->zones.total();
    entry.is_freed = true;
    entry.number.reset();
    shrink_quarantine(kMostInQuarantine, kMostBytesInQuarantine);
  } else {
    unlist(found);
  }
  note_change(dropped);
}

void AllocationList::note_marks(const Memory& memory) {
  Dropped dropped;
  const std::lock_guard lock{mutex_};
  const auto found = entries_.find(memory.address);
  if (found == entries_.end() || !found->second.number) return;
  found->second.number.reset();
  note_change(dropped);
}

bool AllocationList::end_quarantine() {
  Dropped dropped;
  const std::lock_guard lock{mutex_};
  if (quarantine_.empty() && unlisted_.empty()) return false;
  shrink_quarantine(0, 0);
  note_change(dropped);
  return !dropped.empty();
}

void AllocationList::retire() {
  Entries entries;
  std::deque<Unlisted> unlisted;
  const std::lock_guard lock{mutex_};
  entries.swap(entries_);
  unlisted.swap(unlisted_);
  quarantine_.clear();
  quarantined_bytes_ = 0;
}

AllocationList::Version AllocationList::read(const std::function<void(Entries&, std::uint64_t)>& read) {
  Dropped dropped;
  const std::lock_guard lock{mutex_};
  if (!unlisted_.empty()) drop_unused(dropped);
  if (!current_) versions_.emplace_back(current_ = std::make_shared<const std::uint64_t>(++last_version_));
  read(entries_, *current_);
  return current_;
}

void AllocationList::unlist(Entries::iterator entry) {
  if (entry->second.is_freed) {
    quarantine_.erase(std::ranges::find(quarantine_, entry->first));
    quarantined_bytes_ -= entry->second.padded->zones.total();
  }
  if (entry->second.padded) unlisted_.push_back({std::move(entry->second.padded), last_version_});
  entries_.erase(entry);
}

void AllocationList::shrink_quarantine(size_t count, size_t bytes) {
  while (quarantine_.size() > count || quarantined_bytes_ > bytes) unlist(entries_.find(quarantine_.front()));
}

void AllocationList::note_change(Dropped& dropped) {
  current_.reset();
  drop_unused(dropped);
}

void AllocationList::drop_unused(Dropped& dropped) {
  Version oldest;
  while (!versions_.empty() && !(oldest = versions_.front().lock())) versions_.pop_front();
  for (; !unlisted_.empty() && (!oldest || unlisted_.front().last_version < *oldest); unlisted_.pop_front())
    dropped.push_back(std::move(unlisted_.front().padded));
}

bool end_quarantines() noexcept {
  bool gave_back = false;
  report::attempt([&] {
    for (const auto& context : live_objects(ObjectType::context)) {
      if (auto* list = context->find_state<AllocationList>()) gave_back |= list->end_quarantine();
    }
  });
  return gave_back;
}

}  // namespace clsan::shadow
