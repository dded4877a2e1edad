#include "interceptors/lifetime.h"

#include "checks/api/use_after_release.h"
#include "launch/collect.h"
#include "launch/trackers.h"
#include "shadow/allocation_list.h"
#include "shadow/check.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

using shadow::ObjectType;

void report_stale(const shadow::Object& object) {
  report::attempt(
      [&] { report::submit(api::use_after_release(shadow::Call::name(), object, report::Stack::capture())); });
}

/// The allocation that ends with this object, which is not so for a sub-buffer or an image.
shadow::Allocation* own_allocation(const shadow::Object& object) {
  if (object.type != ObjectType::memory && object.type != ObjectType::svm) return nullptr;
  const auto& memory = static_cast<const shadow::Memory&>(object);
  return object.type == ObjectType::svm || memory.memory_type == shadow::MemoryType::buffer ? memory.allocation.get()
                                                                                            : nullptr;
}

/// Enqueues the last scans that the object's end calls for, while the driver still has it. True if one is put off, for
/// which its allocation has to stay whole.
bool scan_for_the_last_time(const shadow::Object& object) noexcept {
  bool is_put_off = false;
  report::attempt([&] {
    if (object.type == ObjectType::queue) launch::tracker_of(static_cast<const shadow::Queue&>(object)).close();
    if (const shadow::Allocation* allocation = own_allocation(object)) is_put_off = launch::scan_released(*allocation);
  });
  return is_put_off;
}

const shadow::Context* context_of(const shadow::Object& object) {
  if (object.type == ObjectType::context) return static_cast<const shadow::Context*>(&object);
  return object.owner ? context_of(*object.owner) : nullptr;
}

void destroy(const std::shared_ptr<shadow::Object>& object, bool awaits_scan) {
  shadow::Allocation* allocation = own_allocation(*object);
  if (allocation && !awaits_scan) allocation->release_parent();
  if (object->type == ObjectType::svm) {
    const auto& memory = static_cast<const shadow::Memory&>(*object);
    report::attempt([&] { shadow::AllocationList::of(*memory.context).free(memory); });
  }
  if (object->type == ObjectType::queue) shadow::parent_pool().remove_queue(static_cast<const shadow::Queue&>(*object));
  if (object->type == ObjectType::context) shadow::parent_pool().drain();
  object->retire();
  report::attempt([&] { shadow::quarantine(object); });
  if (object->type != ObjectType::event && object->type != ObjectType::kernel)
    launch::collect_results(context_of(*object));
  if (const auto owner = std::move(object->owner)) drop_ref(owner);
}

/// The last release of a queue waits here for a thread that has found the queue still referenced, and is retaining it.
constinit std::mutex holding_queues;

template <typename Handle>
Hold hold_with(cl_int(CL_API_CALL* retain)(Handle), cl_int(CL_API_CALL* release)(Handle),
               const std::shared_ptr<shadow::Object>& object) {
  if (retain(static_cast<Handle>(object->handle)) != CL_SUCCESS) return nullptr;
  add_ref(*object);
  return {object->handle, [object, release](void* handle) {
            if (object->type == ObjectType::queue && object->references == 0)
              report::attempt([&] { launch::tracker_of(static_cast<const shadow::Queue&>(*object)).scan_and_flush(); });
            drop_ref(object);
            release(static_cast<Handle>(handle));
          }};
}

}  // namespace

Hold hold(const std::shared_ptr<shadow::Object>& object) {
  if (!object || !object->alive()) return nullptr;
  switch (object->type) {
    case ObjectType::queue:
      return hold_with(driver().clRetainCommandQueue, driver().clReleaseCommandQueue, object);
    case ObjectType::memory:
      return hold_with(driver().clRetainMemObject, driver().clReleaseMemObject, object);
    case ObjectType::sampler:
      return hold_with(driver().clRetainSampler, driver().clReleaseSampler, object);
    case ObjectType::kernel:
      return hold_with(driver().clRetainKernel, driver().clReleaseKernel, object);
    case ObjectType::event:
      return hold_with(driver().clRetainEvent, driver().clReleaseEvent, object);
    default:
      return nullptr;
  }
}

std::vector<Hold> hold_queues(const shadow::Context& context) {
  const auto queues = shadow::live_objects(ObjectType::queue);
  std::vector<Hold> holds;
  const std::lock_guard lock{holding_queues};
  for (const auto& queue : queues) {
    if (queue->references <= 0 || static_cast<const shadow::Queue&>(*queue).context.get() != &context) continue;
    if (Hold held = hold(queue)) holds.push_back(std::move(held));
  }
  return holds;
}

cl_int refuse_if_released(ObjectType type, const void* handle) {
  if (shadow::borrow(type, handle)) return CL_SUCCESS;
  const auto object = shadow::look_up(type, handle);
  if (!object || object->alive()) return CL_SUCCESS;
  report_stale(*object);
  return invalid(type);
}

void drop_ref(const std::shared_ptr<shadow::Object>& object) {
  if (--object->holds > 0) return;
  destroy(object, scan_for_the_last_time(*object));
}

cl_int release_reference(const std::shared_ptr<shadow::Object>& object, const std::function<cl_int()>& release) {
  const std::int64_t left = --object->references;
  if (left < 0) {
    ++object->references;
    // Code that clsan does not see, such as an extension, may have handed the program another reference.
    if (!shadow::visibility().tracks_all(object->type)) return release();
    report_stale(*object);
    return invalid(object->type);
  }
  if (left == 0) {
    if (object->type == ObjectType::queue) const std::lock_guard wait{holding_queues};
    report::attempt([&] {
      if (!object->created_at.empty()) object->released_at = report::Stack::capture();
      shadow::checks().released(*object);
      if (object->type != ObjectType::queue) return;
      const auto& queue = static_cast<const shadow::Queue&>(*object);
      shadow::parent_pool().drain();
      // Only a flush is promised, but programs rely on the drivers that wait.
      shadow::checks().host_saw({.context = *queue.context, .queue = &queue});
      // After this release the driver may free the queue, though its events can still bring it back.
      launch::tracker_of(queue).scan_before_release();
    });
  }
  // The record dies first: once the driver has freed the object, another thread may be given the same handle.
  const bool dies = left == 0 && --object->holds == 0;
  const bool awaits_scan = dies && scan_for_the_last_time(*object);
  const cl_int status = release();
  if (dies) destroy(object, awaits_scan);
  return status;
}

}  // namespace clsan::interceptors
