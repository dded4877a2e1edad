#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "shadow/driver.h"

namespace clsan::shadow {

/// What clsan itself owns in one context. It keeps the context alive until clsan's last use of it is over.
class Workshop {
 public:
  Workshop(cl_context context, cl_device_id device);

  [[nodiscard]] cl_context context() const { return context_.get(); }

  /// A queue with none of the program's commands in it, so that waiting for it cannot deadlock. Null if none is left.
  cl_command_queue queue();

  /// One of clsan's own programs, built on the first call with this very pointer. Null if it does not build.
  cl_program program(const char* source);

  /// False once the device has died.
  bool device_answers();

  /// How much of CL_CONTEXT_REFERENCE_COUNT is clsan's doing.
  cl_uint references();

  /// Buffers that clsan added to the context.
  std::atomic<cl_uint> buffers{0};

 private:
  Owned<cl_context> context_;
  cl_device_id device_;
  std::mutex mutex_;
  Owned<cl_command_queue> queue_;
  std::map<const char*, Owned<cl_program>> programs_;
};

/// A buffer of clsan's own, which counts among its workshop's for as long as it lives.
using SharedBuffer = std::shared_ptr<_cl_mem>;

/// Null if the driver refuses.
SharedBuffer create_shared_buffer(const std::shared_ptr<Workshop>& workshop, size_t size);

}  // namespace clsan::shadow
