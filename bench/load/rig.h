#pragma once

#include <CL/opencl.hpp>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace clsan::load {

inline constexpr const char* kSource =
#include "kernels.cl.inc"
    ;

/// The loader's first device, ready to run kernels.cl.
struct Rig {
  cl::Context context{CL_DEVICE_TYPE_DEFAULT};
  cl::CommandQueue queue{context};
  cl::Program program{context, kSource, true};

  [[nodiscard]] cl::Buffer ints(std::size_t count, int value = 0) const {
    std::vector<int> values(count, value);
    return {context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, count * sizeof(int), values.data()};
  }

  template <class... Arguments>
  cl::Kernel kernel(const char* name, const Arguments&... arguments) const {
    cl::Kernel made(program, name);
    cl_uint index = 0;
    (made.setArg(index++, arguments), ...);
    return made;
  }
};

inline void launch(const cl::CommandQueue& queue, const cl::Kernel& kernel, std::size_t items = 1,
                   cl::Event* event = nullptr) {
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, 1, nullptr, event);
}

inline void require_cell(const cl::CommandQueue& queue, const cl::Buffer& cells, std::size_t index,
                         std::size_t wanted) {
  cl_uint found = 0;
  queue.enqueueReadBuffer(cells, CL_TRUE, index * sizeof found, sizeof found, &found);
  if (found != wanted) throw std::runtime_error("the kernels gave a wrong result");
}

}  // namespace clsan::load
