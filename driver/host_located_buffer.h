#pragma once

#include <memory>

#include "driver/context_resources.h"
#include "driver/device.h"

namespace clsan {

/// Host memory that the device writes directly, and that outlives a fault. It starts as zeros.
class HostLocatedBuffer {
 public:
  /// Null if the driver has no such thing, or no room, and in a callback, as mapping it takes a wait.
  static std::unique_ptr<HostLocatedBuffer> create(std::shared_ptr<ContextResources> resources, const Device& device,
                                                   size_t size);

  HostLocatedBuffer(std::shared_ptr<ContextResources> resources, SharedBuffer buffer, void* bytes);
  ~HostLocatedBuffer();

  [[nodiscard]] cl_mem buffer() const { return buffer_.get(); }
  [[nodiscard]] void* bytes() const { return bytes_; }

 private:
  std::shared_ptr<ContextResources> resources_;
  SharedBuffer buffer_;
  void* bytes_;
};

}  // namespace clsan
