#pragma once

#include <CL/opencl.hpp>
#include <cstddef>
#include <string>

namespace clsan::bench {

inline constexpr std::size_t kTile = 16;

/// A device that is ready to run the kernels of kernels.cl.
struct Device {
  /// Takes the first GPU, or else the first device, of the platforms whose name contains the text in any case.
  explicit Device(const std::string& platform);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is_gpu() const;

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
  cl::Program program;
};

}  // namespace clsan::bench
