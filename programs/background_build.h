#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <string>

#include "shadow/context.h"

namespace clsan::programs {

/// A build of clsan's own, on a thread of clsan's own. docs/internals/threads.md tells how it meets exit and fork.
class BackgroundBuild : public std::enable_shared_from_this<BackgroundBuild> {
 public:
  /// Queues `work`, which is dropped if the result is let go before a thread is free. `subject` follows "building".
  /// There are enough threads to keep `builders` other processes busy.
  static std::shared_ptr<BackgroundBuild> start(const shadow::Context& context, std::string subject, int builders,
                                                std::function<void()> work);
  /// Null on a thread that is making none.
  static const BackgroundBuild* of_this_thread();

  BackgroundBuild(std::string subject, std::function<void()> work);

  [[nodiscard]] bool is_done() const { return is_done_.load(std::memory_order_acquire); }
  [[nodiscard]] bool is_awaited() const { return is_awaited_; }
  [[nodiscard]] bool is_expected() const { return is_expected_; }
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }

  /// Begins it now if it is still queued. False if it outlasts build-timeout, or was begun before a fork.
  bool wait();
  /// Tells that it is likely to be awaited soon, and begins it now if it is still queued.
  void expect();
  /// Tells that nobody needs it any more, so that it can end before it reaches the driver.
  void abandon() { is_abandoned_ = true; }

 private:
  friend class BuildThreads;
  using Clock = std::chrono::steady_clock;

  void perform();
  void finish();

  std::string subject_;
  std::function<void()> work_;
  std::atomic<pid_t> begun_in_{0};
  Clock::time_point begun_at_;  ///< Set before `begun_in_`.
  std::atomic<bool> is_done_{false};
  std::atomic<bool> is_awaited_{false};
  std::atomic<bool> is_expected_{false};
  std::atomic<bool> is_abandoned_{false};
  std::atomic<bool> was_announced_{false};
  std::promise<void> end_;
  std::shared_future<void> ended_ = end_.get_future();
};

struct BuildAbandoned : std::exception {};

/// Encloses the driver's part of a build. Many drivers build one program at a time, and then more threads would only
/// hold up the program's own builds and its exit. So their number follows how much of this time they get to work.
class DriverBuildScope {
 public:
  /// Throws BuildAbandoned, as this is the last moment at which a build can be cancelled.
  DriverBuildScope();
  DriverBuildScope(const DriverBuildScope&) = delete;
  ~DriverBuildScope();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::nanoseconds worked_before_;
};

/// Some cores are left to the program.
int cores_for_builds();

std::chrono::nanoseconds time_worked_by_thread();

/// Waits for the builds in a context, unless it is called in a callback. The context's last release does so too.
void wait_for_builds(const shadow::Context& context);

/// Takes all builds off the queue, abandons those that no thread waits for, and waits for those that have begun, so
/// that the driver can be shut down.
void stop_builds();

/// Has exit() do that before it destroys any static object that the driver has so far.
void stop_builds_at_exit();

}  // namespace clsan::programs
