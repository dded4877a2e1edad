#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "shadow/driver.h"

namespace clsan::shadow {

/// An object of clsan's own, which keeps its workshop alive and is left out of the context's reference count.
template <typename Handle>
using Hidden = std::shared_ptr<std::remove_pointer_t<Handle>>;
using SharedBuffer = Hidden<cl_mem>;

/// What clsan itself owns in one context. It keeps the context alive until clsan's last use of it is over.
class Workshop : public std::enable_shared_from_this<Workshop> {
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

 private:
  Owned<cl_context> context_;
  cl_device_id device_;
  std::atomic<cl_uint> hidden_{0};
  std::mutex mutex_;
  Owned<cl_command_queue> queue_;
  std::map<const char*, Owned<cl_program>> programs_;
};

}  // namespace clsan::shadow
