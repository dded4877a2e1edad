#pragma once

#include <cstddef>
#include <functional>
#include <span>

namespace clsan::bench {

struct Device;

/// A workload with its kernels and buffers in place.
struct Job {
  /// Enqueues one launch or one step of a simulation, or makes and releases one buffer. Times are given for one step.
  std::function<void()> step;
  std::size_t warm_up_steps = 0;
};

struct Workload {
  const char* name;
  Job (*prepare)(const Device& device);
};

std::span<const Workload> workloads();

}  // namespace clsan::bench
