#pragma once

#include <CL/opencl.hpp>
#include <cstddef>
#include <string>

namespace clsan::bench {

/// Tells a worker to use sizes that a simulator can finish.
inline constexpr const char* kSmallVariable = "CLSAN_BENCH_SMALL";

inline constexpr std::size_t kTile = 16;

/// A device that is ready to run the kernels of kernels.cl.
struct Device {
  /// Takes the first GPU, or else the first device, of the platforms whose name contains the text in any case.
  explicit Device(const std::string& platform);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_gpu() const;
  /// Enough for clsan to reach its steady state. On a CPU the scans that end after 256 launches count for nothing.
  [[nodiscard]] std::size_t warm_up_of_large_launches() const;
  /// The program in kernels.cl, followed by more source.
  [[nodiscard]] cl::Program build(const std::string& more) const;

  template <typename Value>
  [[nodiscard]] cl::Buffer filled(std::size_t count, Value value) const {
    cl::Buffer buffer(context, CL_MEM_READ_WRITE, count * sizeof value);
    queue.enqueueFillBuffer(buffer, value, 0, count * sizeof value);
    return buffer;
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
  cl::Program program;
};

}  // namespace clsan::bench
