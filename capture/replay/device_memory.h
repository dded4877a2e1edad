#pragma once

#include <map>

#include "capture/format/pointers.h"
#include "capture/replay/session.h"

namespace clsan::capture {

/// The data of each block, as a launch finds it or leaves it.
using Contents = std::vector<std::string>;

/// A capture's blocks and objects on a device. SVM stands in for USM, as more devices have it. Throws Error.
class DeviceMemory {
 public:
  DeviceMemory(const Session& session, const Capture& capture);

  /// Sets all the kernel's arguments.
  void bind(cl_kernel kernel);

  /// Pointers in the result have the values that they would have had in the captured process.
  [[nodiscard]] Contents download() const;

 private:
  void allocate_svm(std::size_t index);
  void fill_svm(std::size_t index);
  void create_buffer(std::size_t index);
  cl_mem buffer_with(const Block& block, std::uint64_t origin, std::uint64_t size);
  cl_mem buffer_for(const Object& object);
  cl_mem image_for(const Object& object);
  cl_int set_argument(cl_kernel kernel, cl_uint index, const Argument& argument);

  const Session& session_;
  const Capture& capture_;
  Handles handles_;
  Relocation relocation_;
  std::vector<void*> blocks_;  ///< A cl_mem or an SVM pointer for each. Null for pixels.
  std::vector<cl_mem> objects_;
  std::vector<cl_mem> buffers_;  ///< For each object, the buffer with its bytes. Null for an image with its own.
};

}  // namespace clsan::capture
