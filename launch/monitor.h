#pragma once

#include "launch/run.h"

namespace clsan::launch {

/// Follows one launch by its event, for the watchdog and halt-on-error. Without those options it does nothing.
class LaunchMonitor {
 public:
  LaunchMonitor(const shadow::Command& command, const Enqueue& enqueue);
  LaunchMonitor(const LaunchMonitor&) = delete;

  /// What to enqueue the kernel with.
  [[nodiscard]] const Enqueue& enqueue() const { return monitored_ ? monitored_ : plain_; }

  /// To be called when the driver has accepted the launch, with no lock held. It may wait.
  void follow() noexcept;

 private:
  cl_int enqueue_with_event(cl_kernel kernel, cl_event* event);

  const shadow::Command& command_;
  const Enqueue& plain_;
  Enqueue monitored_;
  Owned<cl_event> ready_;
  Owned<cl_event> event_;
  std::uint64_t position_ = 0;
};

}  // namespace clsan::launch
