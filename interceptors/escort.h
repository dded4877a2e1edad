#pragma once

#include <functional>

#include "interceptors/enqueue.h"

namespace clsan::interceptors {

/// Enqueues a kernel with the program's sizes and wait list.
using Enqueue = std::function<cl_int(cl_kernel kernel, cl_event* event)>;

/// Follows one launch by its event, for the watchdog and halt-on-error. Without those options it does nothing.
class LaunchMonitor {
 public:
  LaunchMonitor(const Command& command, const Enqueue& enqueue);
  LaunchMonitor(const LaunchMonitor&) = delete;

  /// What to enqueue the kernel with.
  [[nodiscard]] const Enqueue& enqueue() const { return monitored_ ? monitored_ : plain_; }

  /// To be called when the driver has accepted the launch, with no lock held. It may wait.
  void follow(const shadow::Kernel& kernel, const shadow::Geometry& geometry) noexcept;

 private:
  cl_int enqueue_with_event(cl_kernel kernel, cl_event* event);

  const Command& command_;
  const Enqueue& plain_;
  Enqueue monitored_;
  Owned<cl_event> ready_;
  Owned<cl_event> event_;
  std::uint64_t position_ = 0;
  std::uint64_t number_ = 0;
};

}  // namespace clsan::interceptors
