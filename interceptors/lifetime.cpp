#include "interceptors/lifetime.h"

#include "checks/api/use_after_release.h"
#include "interceptors/maps.h"
#include "interceptors/ordering.h"
#include "launch/collect.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

using shadow::Sort;

void report_stale(const shadow::Object& object) {
  report::attempt([&] { report::submit(checks::use_after_release(Call::name(), object, report::Stack::capture())); });
}

/// The allocation that ends with this object, which is not so for a sub-buffer or an image.
shadow::Allocation* own_allocation(const shadow::Object& object) {
  if (object.sort != Sort::memory && object.sort != Sort::svm) return nullptr;
  const auto& memory = static_cast<const shadow::Memory&>(object);
  return object.sort == Sort::svm || memory.form == shadow::Memory::Form::buffer ? memory.allocation.get() : nullptr;
}

/// Enqueues the last scans that the object's end calls for, while the driver still has it.
void scan_for_the_last_time(const shadow::Object& object) {
  if (object.sort == Sort::queue) launch::watch_of(static_cast<const shadow::Queue&>(object)).close();
  if (const shadow::Allocation* allocation = own_allocation(object)) {
    launch::scan_where_written(*allocation);
  }
}

const shadow::Context* context_of(const shadow::Object& object) {
  if (object.sort == Sort::context) return static_cast<const shadow::Context*>(&object);
  return object.owner ? context_of(*object.owner) : nullptr;
}

void finish_off(const std::shared_ptr<shadow::Object>& object) {
  if (shadow::Allocation* allocation = own_allocation(*object)) allocation->release_parent();
  object->retire();
  report::attempt([&] { shadow::bury(object); });
  if (object->sort != Sort::event && object->sort != Sort::kernel) collect_results(context_of(*object));
  if (const auto owner = std::move(object->owner)) let_go(owner);
}

}  // namespace

cl_int invalid(Sort sort) {
  constexpr std::array kErrors{CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER,
                               CL_INVALID_PROGRAM, CL_INVALID_KERNEL,        CL_INVALID_EVENT,      CL_INVALID_VALUE};
  return kErrors.at(static_cast<size_t>(sort));
}

cl_int refuse_if_released(Sort sort, const void* handle) {
  const auto object = shadow::recall(sort, handle);
  if (!object || object->alive()) return CL_SUCCESS;
  report_stale(*object);
  return invalid(sort);
}

void let_go(const std::shared_ptr<shadow::Object>& object) {
  if (--object->holds > 0) return;
  report::attempt([&] { scan_for_the_last_time(*object); });
  finish_off(object);
}

cl_int release_reference(const std::shared_ptr<shadow::Object>& object, const std::function<cl_int()>& release) {
  const std::int64_t left = --object->references;
  if (left < 0) {
    ++object->references;
    // Code that clsan does not see, such as an extension, may have handed the program another reference.
    if (!shadow::tracks_all(object->sort)) return release();
    report_stale(*object);
    return invalid(object->sort);
  }
  if (left == 0) {
    report::attempt([&] {
      if (!object->created_at.empty()) object->released_at = report::Stack::capture();
      if (object->sort == Sort::memory) check_open_maps(static_cast<shadow::Memory&>(*object));
      if (object->sort != Sort::queue) return;
      const auto& queue = static_cast<const shadow::Queue&>(*object);
      // Only a flush is promised, but programs rely on the drivers that wait.
      host_sees_end_of(queue);
      // After this release the driver may free the queue, though its events can still bring it back.
      launch::watch_of(queue).scan_and_flush();
    });
  }
  // The record dies first: once the driver has freed the object, another thread may be given the same handle.
  const bool dies = --object->holds == 0;
  if (dies) report::attempt([&] { scan_for_the_last_time(*object); });
  const cl_int status = release();
  if (dies) finish_off(object);
  return status;
}

}  // namespace clsan::interceptors
