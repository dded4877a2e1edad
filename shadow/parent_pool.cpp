#include "shadow/parent_pool.h"

#include <algorithm>
#include <iterator>
#include <new>
#include <utility>

#include "driver/callback.h"
#include "shadow/allocation_list.h"
#include "shadow/visibility.h"

namespace clsan::shadow {
namespace {

constexpr std::size_t kMostPooledParents = 256;
constexpr std::size_t kMostPooledBytes = std::size_t{1} << 30;
constexpr std::size_t kShareOfLargestAllocation = 16;
/// A size that the pool cannot hold several times would only push out the others.
constexpr std::size_t kFewestThatFit = 4;
/// With more, the markers cost as much as painting.
constexpr int kMostMarkedQueues = 8;

bool (*let_go_above)() noexcept = nullptr;

/// Otherwise a marker may miss a command, or a kernel may damage a red zone that is never scanned.
bool sees_every_command() {
  const Visibility& seen = visibility();
  return !seen.unseen_commands && !seen.unseen_launches && seen.tracks_all(ObjectType::queue) &&
         seen.tracks_all(ObjectType::kernel);
}

}  // namespace

ParentPool& parent_pool() {
  static auto* const instance = new ParentPool;
  return *instance;
}

bool make_room() noexcept {
  const bool had_more = let_go_above && let_go_above();
  const bool had_freed_blocks = end_quarantines();
  return parent_pool().drain() || had_more || had_freed_blocks;
}

void call_to_make_room(bool (*let_go)() noexcept) { let_go_above = let_go; }

std::optional<ParentPool::Ticket> ParentPool::ticket_for(const Context& context, std::size_t bytes) const {
  const std::size_t capacity =
      std::min<std::size_t>(kMostPooledBytes, context.devices[0].max_allocation / kShareOfLargestAllocation);
  // With several devices, some launches are not scanned.
  if (context.devices.size() > 1 || context.queues > kMostMarkedQueues || bytes > capacity / kFewestThatFit) return {};
  return Ticket{context.resources.get(), capacity, drains_};
}

bool ParentPool::is_valid(const Ticket& ticket) const { return ticket.drains == drains_ && sees_every_command(); }

bool ParentPool::Progress::advance(cl_command_queue handle, Time wanted, Time now) {
  if (marker) {
    cl_int state = CL_QUEUED;
    const cl_int status =
        driver().clGetEventInfo(marker.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
    if (status != CL_SUCCESS || state < CL_COMPLETE) return false;
    // The program may never flush this queue again.
    if (state != CL_COMPLETE) return std::exchange(is_flushed, true) || driver().clFlush(handle) == CL_SUCCESS;
    passed = std::max(passed, marked_at);
    marker.reset();
  }
  if (passed >= wanted) return true;
  cl_event event = nullptr;
  if (driver().clEnqueueMarkerWithWaitList(handle, 0, nullptr, &event) != CL_SUCCESS) return false;
  marker.reset(event, Release{});
  marked_at = now;
  is_flushed = false;
  return true;
}

void ParentPool::follow_queues(const Ticket& ticket, std::size_t size) {
  std::vector<std::pair<Progress, Owned<cl_command_queue>>> behind;
  std::unique_lock lock{mutex_};
  const auto newest = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& each) {
    return each.parent.zones.size == size && each.resources == ticket.resources;
  });
  if (newest == idle_.rend() || !is_valid(ticket)) return;
  const Time wanted = newest->given_at;
  const Time now = now_;
  for (const Progress& progress : queues_) {
    if (progress.resources != ticket.resources || progress.passed >= wanted) continue;
    // A queue that only its events keep can take no marker, and holds back its context's parents.
    auto* handle = static_cast<cl_command_queue>(progress.queue->handle);
    if (progress.queue->references > 0 && driver().clRetainCommandQueue(handle) == CL_SUCCESS)
      behind.emplace_back(progress, handle);
  }
  lock.unlock();

  for (auto& [progress, handle] : behind) {
    if (!progress.advance(handle.get(), wanted, now)) drain();
  }

  lock.lock();
  if (!is_valid(ticket)) return;
  for (auto& [progress, handle] : behind) {
    const auto kept = std::ranges::find(queues_, progress.queue, &Progress::queue);
    if (kept != queues_.end()) std::swap(*kept, progress);
  }
}

std::optional<PaintedParent> ParentPool::take(const Ticket& ticket, std::size_t size) {
  follow_queues(ticket, size);
  const std::lock_guard lock{mutex_};
  Time passed = now_;
  for (const Progress& progress : queues_) {
    if (progress.resources == ticket.resources) passed = std::min(passed, progress.passed);
  }
  // The newest is the likeliest to be in the device's cache.
  const auto found = std::find_if(idle_.rbegin(), idle_.rend(), [&](const Idle& each) {
    return each.parent.zones.size == size && each.resources == ticket.resources && each.given_at <= passed;
  });
  if (found == idle_.rend() || !is_valid(ticket)) return std::nullopt;
  PaintedParent parent = std::move(found->parent);
  idle_.erase(std::next(found).base());
  bytes_ -= parent.zones.total();
  return parent;
}

void ParentPool::give(const Ticket& ticket, PaintedParent parent) noexcept try {
  if (in_callback) return;
  std::vector<Idle> oldest;
  const std::lock_guard lock{mutex_};
  if (!is_valid(ticket)) return;
  bytes_ += idle_.emplace_back(Idle{ticket.resources, ++now_, std::move(parent)}).parent.zones.total();
  while (idle_.size() > kMostPooledParents || bytes_ > ticket.capacity) {
    bytes_ -= oldest.emplace_back(std::move(idle_.front())).parent.zones.total();
    idle_.erase(idle_.begin());
  }
} catch (const std::bad_alloc&) {
  drain();
}

bool ParentPool::drain() noexcept {
  std::vector<Idle> parents;
  std::unique_lock lock{mutex_};
  ++drains_;
  parents.swap(idle_);
  bytes_ = 0;
  for (;;) {
    const auto marked = std::ranges::find_if(queues_, [](const Progress& each) { return each.marker != nullptr; });
    if (marked == queues_.end()) return !parents.empty();
    auto marker = std::move(marked->marker);
    lock.unlock();
    marker.reset();
    lock.lock();
  }
}

void ParentPool::add_queue(const Queue& queue) {
  const std::lock_guard lock{mutex_};
  queues_.push_back({.queue = &queue, .resources = queue.context->resources.get(), .passed = now_});
}

void ParentPool::remove_queue(const Queue& queue) noexcept {
  // Its last commands may still use any buffer that exists by now.
  drain();
  const std::lock_guard lock{mutex_};
  std::erase_if(queues_, [&](const Progress& each) { return each.queue == &queue; });
}

}  // namespace clsan::shadow
