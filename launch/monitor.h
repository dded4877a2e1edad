#pragma once

#include "config/current.h"
#include "launch/run.h"

namespace clsan::launch {

/// Follows one launch by its event, for the watchdog and halt-on-error. Without those options it does nothing.
class LaunchMonitor {
 public:
  LaunchMonitor(const shadow::Command& command, Enqueue enqueue) : command_(command), plain_(enqueue) {}
  LaunchMonitor(const LaunchMonitor&) = delete;

  static bool is_on(const config::Options& options) { return options.halt_on_error || options.watchdog_ms > 0; }

  /// What to enqueue the kernel with.
  [[nodiscard]] Enqueue enqueue() { return is_on(config::current()) ? Enqueue{*this} : plain_; }
  /// Enqueues the kernel with an event.
  cl_int operator()(cl_kernel kernel, cl_event* event);

  /// To be called when the driver has accepted the launch, with no lock held. It may wait.
  void follow() noexcept;

 private:
  const shadow::Command& command_;
  Enqueue plain_;
  Owned<cl_event> ready_;
  Owned<cl_event> event_;
  std::uint64_t position_ = 0;
};

}  // namespace clsan::launch
