// The wait that a program asks for through clsan.h. It polls checkpoints and never blocks in the driver, as a launch
// may depend on something that the waiting thread has yet to do.

#include "launch/wait.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "driver/callback.h"
#include "launch/collect.h"
#include "launch/trackers.h"

namespace clsan::launch {
namespace {

// A kernel may hang, or poll memory that the host has yet to write.
constexpr std::chrono::seconds kTimeoutOfWait{60};
constexpr std::chrono::seconds kTimeoutOfWaitWithUserEvents{2};
constexpr std::chrono::seconds kTimeoutOfCollectors{5};

bool wait_for(QueueTracker& tracker, std::uint64_t position, std::chrono::steady_clock::time_point start) {
  shadow::Context& context = tracker.context();
  for (int round = 1;; ++round) {
    after_wait(context, CL_SUCCESS);
    if (!tracker.awaits(0, position)) return true;
    // What one wait has given up on must not hold up each later one.
    if (context.device_lost || !tracker.awaits(tracker.given_up_to + 1, position)) return false;
    const bool may_be_held = context.unset_user_events > 0 || context.failed_on_purpose;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= (may_be_held ? kTimeoutOfWaitWithUserEvents : kTimeoutOfWait)) {
      tracker.given_up_to = position;
      return false;
    }
    if (round % 100 == 0 && !context.on_host && context.alive()) after_refusal(context, CL_INVALID_COMMAND_QUEUE);
    std::this_thread::sleep_for(
        std::clamp<std::chrono::nanoseconds>(waited / 8, std::chrono::microseconds{10}, std::chrono::milliseconds{5}));
  }
}

/// Another thread, such as the driver's in a callback, may have taken the results and still be making their reports.
void wait_for_collectors() {
  const auto end = std::chrono::steady_clock::now() + kTimeoutOfCollectors;
  while (counters().collectors > 0 && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(std::chrono::microseconds{50});
}

}  // namespace

bool wait_for_results() {
  const auto busy = busy_trackers();
  if (in_callback) return busy.empty();
  std::vector<std::pair<std::shared_ptr<QueueTracker>, std::uint64_t>> awaited;
  for (const auto& tracker : all_trackers()) {
    // A launch may wait for a transfer in a queue that has no launches.
    const auto shares_context = [&](const auto& other) { return &other->context() == &tracker->context(); };
    if (std::ranges::any_of(busy, shares_context)) awaited.emplace_back(tracker, tracker->scan_and_flush_all());
  }
  const auto start = std::chrono::steady_clock::now();
  bool has_all = true;
  for (const auto& [tracker, position] : awaited) has_all &= wait_for(*tracker, position, start);
  wait_for_collectors();
  return has_all;
}

}  // namespace clsan::launch
