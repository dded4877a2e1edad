// A host enqueues a thousand launches in the time that a deep twin takes for one. Left alone, it would queue its whole
// loop with that twin before a cheaper one was built.

#include "launch/lead.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

#include "driver/callback.h"
#include "launch/collect.h"
#include "launch/trackers.h"
#include "report/attempt.h"

namespace clsan::launch {
namespace {

using namespace std::chrono_literals;

// The host waits for one batch while the device has the next.
constexpr std::uint64_t kStopgapsInBatch = 4;
// A kernel may poll memory that the host has yet to write.
constexpr std::chrono::seconds kLongestWait = 5s;

/// Of a queue. The positions are those of the checkpoints that end batches.
struct Lead : shadow::State {
  std::atomic<std::uint64_t> stopgaps{0};
  std::atomic<std::uint64_t> last_batch{0};
  std::atomic<std::uint64_t> given_up_on{0};
};

bool wait_for(QueueTracker& tracker, std::uint64_t position) {
  const shadow::Context& context = tracker.context();
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    collect_results(&context);
    if (!tracker.awaits(position, position)) return true;
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited >= kLongestWait || context.may_await_user_event() || context.device_lost) return false;
    std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(waited / 8, 10us, 5ms));
  }
}

}  // namespace

void limit_lead(const shadow::Queue& queue) noexcept {
  report::attempt([&] {
    auto& lead = queue.state<Lead>();
    if (in_callback || queue.context->may_await_user_event() || ++lead.stopgaps % kStopgapsInBatch != 0) return;
    QueueTracker& tracker = tracker_of(queue);
    if (lead.given_up_on != 0 && tracker.awaits(lead.given_up_on, lead.given_up_on)) return;
    const std::uint64_t earlier = lead.last_batch.exchange(tracker.scan_and_flush_all());
    if (earlier != 0 && !wait_for(tracker, earlier)) lead.given_up_on = earlier;
  });
}

}  // namespace clsan::launch
