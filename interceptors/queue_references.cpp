#include "interceptors/queue_references.h"

#include "checks/dependencies/missing_flush.h"
#include "interceptors/lifetime.h"

namespace clsan::interceptors {
namespace {

cl_int retain_in_driver(shadow::Queue& queue) {
  if (!queue.device.quirks.submits_at_once || queue.references <= 0)
    return driver().clRetainCommandQueue(static_cast<cl_command_queue>(queue.handle));
  ++queue.withheld_references;
  return CL_SUCCESS;
}

cl_int release_in_driver(shadow::Queue& queue) {
  for (cl_uint withheld = queue.withheld_references; withheld > 0;) {
    if (queue.withheld_references.compare_exchange_weak(withheld, withheld - 1)) return CL_SUCCESS;
  }
  return driver().clReleaseCommandQueue(static_cast<cl_command_queue>(queue.handle));
}

}  // namespace

cl_int retain_queue(cl_command_queue handle) {
  return retain_live_queue(handle) ? CL_SUCCESS : retain<&cl_icd_dispatch::clRetainCommandQueue>(handle);
}

cl_int release_queue(cl_command_queue handle) {
  const auto queue = shadow::find(handle);
  if (!queue) return driver().clReleaseCommandQueue(handle);
  dependencies::note_flush(*queue);
  return release_reference(queue, [&] { return release_in_driver(*queue); });
}

bool retain_live_queue(cl_command_queue handle) {
  shadow::Queue* queue = shadow::borrow(handle);
  if (!queue || retain_in_driver(*queue) != CL_SUCCESS) return false;
  queue->add_reference();
  return true;
}

bool release_spare_queue(cl_command_queue handle) {
  shadow::Queue* queue = shadow::borrow(handle);
  if (!queue) return false;
  dependencies::note_flush(*queue);
  return drop_spare_reference(*queue, [&] { return release_in_driver(*queue); });
}

}  // namespace clsan::interceptors
