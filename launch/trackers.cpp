#include "launch/trackers.h"

namespace clsan::launch {
namespace {

struct Watches {
  std::mutex mutex;
  std::vector<std::shared_ptr<Watch>> all;
};

Watches& watches() {
  static auto* const instance = new Watches;
  return *instance;
}

}  // namespace

void start_watching(shadow::Queue& queue) {
  auto watch = std::make_shared<Watch>(queue);
  queue.watch = watch;
  const std::lock_guard lock{watches().mutex};
  watches().all.push_back(std::move(watch));
}

std::vector<std::shared_ptr<Watch>> busy_watches() {
  std::vector<std::shared_ptr<Watch>> busy;
  // Ending a watch may end its context and run the program's callbacks, so it happens after the lock is gone.
  std::vector<std::shared_ptr<Watch>> ended;
  const std::lock_guard lock{watches().mutex};
  for (auto& watch : watches().all) {
    const bool closed = watch->is_closed();
    if (!watch->is_idle()) {
      busy.push_back(watch);
    } else if (closed) {
      ended.push_back(std::move(watch));
    }
  }
  if (!ended.empty()) std::erase(watches().all, nullptr);
  return busy;
}

std::vector<std::shared_ptr<Watch>> all_watches() {
  const std::lock_guard lock{watches().mutex};
  return watches().all;
}

void scan_where_written(const shadow::Allocation& allocation) {
  for (const auto& watch : busy_watches()) {
    if (watch->uses(allocation.workshop())) watch->scan_if_written(allocation);
  }
}

}  // namespace clsan::launch
