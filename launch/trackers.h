#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "launch/queue_tracker.h"

/// All queues' trackers, and what they count together.
namespace clsan::launch {

struct Counters {
  std::atomic<std::uint64_t> numbers{0};  ///< The last that a launch has taken.
  std::atomic<std::uint64_t> launches{0};
  std::atomic<std::uint64_t> instrumented_launches{0};
  std::atomic<std::uint64_t> excluded_launches{0};
  std::atomic<std::uint64_t> trusted_launches{0};
  std::atomic<std::uint64_t> collections{0};
  std::atomic<int> collectors{0};  ///< Threads that may hold results which they have yet to report.
};

inline Counters& counters() {
  static constinit Counters instance;
  return instance;
}

/// For launches that did not go through run().
inline void count_unchecked_launches(std::uint64_t launches) {
  counters().numbers += launches;
  counters().launches += launches;
}

void start_tracking(const shadow::Queue& queue);
QueueTracker& tracker_of(const shadow::Queue& queue);

/// The trackers with work outstanding. One stays here after its queue's release until its last scan is collected.
std::vector<std::shared_ptr<QueueTracker>> busy_trackers();

/// Unlike the above, it ends none of them, and so never calls the driver.
std::vector<std::shared_ptr<QueueTracker>> all_trackers();

/// Scans the allocation in each queue whose launches may have corrupted it.
void scan_where_written(const shadow::Allocation& allocation);

/// The same for a buffer that is being released, unless the scan can wait for company. True if it still needs the
/// parent.
bool scan_released(const shadow::Allocation& allocation);

}  // namespace clsan::launch
