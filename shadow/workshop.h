#pragma once

#include <atomic>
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

  /// The one program that clsan builds for itself, built on the first call. Null if it does not build.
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
  Owned<cl_program> program_;
  bool tried_program_ = false;
};

}  // namespace clsan::shadow
