#include "capture/record/arrival.h"

#include <atomic>
#include <cstring>
#include <span>
#include <utility>

#include "shadow/staging.h"

namespace clsan::capture {

void* Arrival::place_for(const shadow::Queue& queue, char* to, size_t size) {
  const auto pinned = shadow::pinned_memory(*queue.context, queue.device, size);
  if (!pinned) return to;
  const std::lock_guard lock{mutex_};
  return staged_.emplace_back(pinned, to, size).from.get();
}

void* Arrival::expect(const shadow::Queue& queue) {
  auto flag = shadow::pinned_memory(*queue.context, queue.device, 1);
  if (!flag) flag = std::make_shared<std::byte>();
  *flag = std::byte{1};
  const std::lock_guard lock{mutex_};
  flags_.push_back(flag);
  expected_ = staged_.size();
  return flag.get();
}

bool Arrival::is_under_way() {
  const std::lock_guard lock{mutex_};
  if (!flags_.empty() && std::atomic_ref{*flags_.back()}.load(std::memory_order_acquire) != std::byte{}) return true;
  for (Staged& each : std::span{staged_}.first(expected_)) {
    if (each.to) std::memcpy(std::exchange(each.to, nullptr), each.from.get(), each.size);
  }
  return false;
}

void Arrival::end() {
  std::vector<Staged> staged;
  std::vector<std::shared_ptr<std::byte>> flags;
  const std::lock_guard lock{mutex_};
  staged.swap(staged_);
  flags.swap(flags_);
  expected_ = 0;
}

}  // namespace clsan::capture
