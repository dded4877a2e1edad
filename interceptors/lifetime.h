#pragma once

#include <functional>
#include <span>

#include "shadow/call.h"
#include "shadow/objects.h"

/// References: the program's, and those of objects that depend on others.
namespace clsan::interceptors {

/// Reports the current call's use of a released object, and returns the error that the call then gives.
cl_int refuse_if_released(shadow::ObjectType type, const void* handle);

/// The same for a list, which may be null.
template <shadow::TrackedHandle Handle>
cl_int refuse_if_any_released(const Handle* handles, cl_uint count) {
  for (Handle handle : std::span{handles, handles ? count : 0}) {
    if (const cl_int status = refuse_if_released(shadow::HandleTraits<Handle>::kType, handle)) return status;
  }
  return CL_SUCCESS;
}

/// Keeps an object's handle valid until drop_ref(), as for a callback that will be given it.
inline void add_ref(shadow::Object& object) { ++object.holds; }
void drop_ref(const std::shared_ptr<shadow::Object>& object);

/// A reference of clsan's to one of the program's objects, which keeps both its handle and its record. It points to the
/// handle.
using Hold = std::shared_ptr<void>;
/// For a queue, a memory object, a sampler, a kernel or an event. Null for anything else.
Hold hold(const std::shared_ptr<shadow::Object>& object);
/// The context's queues that the program has not released, whatever other threads are doing to them.
std::vector<Hold> hold_queues(const shadow::Context& context);

/// Gives up one of the program's references, calling `release` at the right moment.
cl_int release_reference(const std::shared_ptr<shadow::Object>& object, const std::function<cl_int()>& release);

template <auto Entry, typename Handle>
cl_int retain(Handle handle) {
  const cl_int status = (driver().*Entry)(handle);
  if (const auto object = shadow::find(handle); object && status == CL_SUCCESS) object->add_reference();
  return status;
}

template <auto Entry, typename Handle>
cl_int release(Handle handle) {
  const auto in_driver = [handle] { return (driver().*Entry)(handle); };
  const auto object = shadow::find(handle);
  return object ? release_reference(object, in_driver) : in_driver();
}

// Shortcuts for the two above. C++ bindings retain and release a handle whenever they copy it.

template <auto Entry, typename Handle>
bool retain_live(Handle handle) {
  shadow::Object* object = shadow::borrow(handle);
  if (!object || (driver().*Entry)(handle) != CL_SUCCESS) return false;
  object->add_reference();
  return true;
}

/// Gives up a reference that is not the program's last.
bool drop_spare_reference(shadow::Object& object, const auto& release) {
  std::int64_t references = object.references.load(std::memory_order_relaxed);
  if (references <= 1 || !object.references.compare_exchange_strong(references, references - 1)) return false;
  if (release() == CL_SUCCESS) return true;
  object.add_reference();
  return false;
}

template <auto Entry, typename Handle>
bool release_spare(Handle handle) {
  shadow::Object* object = shadow::borrow(handle);
  return object && drop_spare_reference(*object, [handle] { return (driver().*Entry)(handle); });
}

}  // namespace clsan::interceptors
