#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "driver/dispatch.h"

namespace clsan {

/// An object of clsan's own, which keeps its resources alive and is left out of the context's reference count.
template <typename Handle>
using Hidden = std::shared_ptr<std::remove_pointer_t<Handle>>;
using SharedBuffer = Hidden<cl_mem>;

/// What clsan itself owns in one context. It keeps the context alive until clsan's last use of it is over.
class ContextResources : public std::enable_shared_from_this<ContextResources> {
 public:
  ContextResources(cl_context context, cl_device_id device);

  [[nodiscard]] cl_context context() const { return context_.get(); }

  /// A queue with none of the program's commands in it, so that waiting for it cannot deadlock. Null if none is left.
  cl_command_queue queue();

  /// One of clsan's own programs, built on the first call with this very pointer. Null if it does not build, or
  /// if it would have to be built in a callback.
  cl_program program(const char* source);

  /// False once the device has died. Asking takes a wait, so in a callback the device is taken to be alive.
  bool device_answers();

  /// How much of CL_CONTEXT_REFERENCE_COUNT is clsan's doing.
  cl_uint references();

  /// Takes over a reference, which may be null.
  template <typename Object>
  Hidden<Object*> hide(Object* handle) {
    if (!handle) return nullptr;
    ++hidden_;
    return {handle, [self = shared_from_this()](Object* done) {
              --self->hidden_;
              Release{}(done);
            }};
  }

  /// Null if the driver refuses.
  SharedBuffer create_buffer(size_t size, cl_mem_flags flags = 0, void* contents = nullptr);
  /// The same for a buffer in which every byte is `byte`. It uses no queue, and so never waits.
  SharedBuffer create_filled_buffer(size_t size, unsigned char byte);

 private:
  Owned<cl_context> context_;
  cl_device_id device_;
  std::atomic<cl_uint> hidden_{0};
  std::mutex mutex_;
  Owned<cl_command_queue> queue_;
  std::mutex building_;  ///< Held through a build, so a callback never takes it.
  std::map<const char*, Owned<cl_program>> programs_;
};

}  // namespace clsan
