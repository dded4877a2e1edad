#include "capture/record/arrival.h"

#include <atomic>
#include <cstring>
#include <span>
#include <utility>

#include "shadow/staging.h"

namespace clsan::capture {
namespace {

std::shared_ptr<std::byte> pinned_if_needed(const shadow::Queue& queue, size_t size) {
  return shadow::needs_pinned_memory(queue) ? shadow::pinned_memory(queue, size) : nullptr;
}

}  // namespace

void* Arrival::place_for(const shadow::Queue& queue, char* to, size_t size) {
  const auto pinned = pinned_if_needed(queue, size);
  if (!pinned) return to;
  const std::lock_guard lock{mutex_};
  return staged_.emplace_back(pinned, to, size).from.get();
}

void* Arrival::expect(const shadow::Queue& queue) {
  auto pinned = pinned_flag_ ? pinned_flag_ : pinned_if_needed(queue, 1);
  const std::lock_guard lock{mutex_};
  pinned_flag_ = std::move(pinned);
  flag_ = pinned_flag_ ? pinned_flag_.get() : &own_flag_;
  expected_ = staged_.size();
  std::atomic_ref{* flag_} = std::byte{1};
  return flag_;
}

bool Arrival::is_under_way() {
  const std::lock_guard lock{mutex_};
  if (std::atomic_ref{*flag_}.load(std::memory_order_acquire) != std::byte{}) return true;
  for (Staged& each : std::span{staged_}.first(expected_)) {
    if (each.to) std::memcpy(std::exchange(each.to, nullptr), each.from.get(), each.size);
  }
  return false;
}

void Arrival::end() {
  std::vector<Staged> staged;
  std::shared_ptr<std::byte> flag;
  const std::lock_guard lock{mutex_};
  staged.swap(staged_);
  flag.swap(pinned_flag_);
  expected_ = 0;
  own_flag_ = {};
  flag_ = &own_flag_;
}

}  // namespace clsan::capture
