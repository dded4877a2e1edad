// Markers and barriers: the commands that only order others.

#include "interceptors/hook.h"
#include "interceptors/install.h"

namespace clsan::interceptors {
namespace {

Command fence(shadow::Fence effect) { return {.type = CommandType::fence, .fence = effect}; }

cl_int marker(cl_command_queue queue, cl_event* event) {
  return enqueue({queue, 0, nullptr, event}, fence({.follows_earlier = true}),
                 [&](const Placement&) { return driver().clEnqueueMarker(queue, event); });
}

cl_int marker_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
  return enqueue({queue, count, list, event}, fence({.follows_earlier = count == 0}), [&](const Placement& at) {
    return driver().clEnqueueMarkerWithWaitList(queue, at.count, at.list, event);
  });
}

cl_int barrier(cl_command_queue queue) {
  return enqueue({queue, 0, nullptr, nullptr}, fence({.follows_earlier = true, .holds_later = true}),
                 [&](const Placement&) { return driver().clEnqueueBarrier(queue); });
}

cl_int barrier_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
  return enqueue(
      {queue, count, list, event}, fence({.follows_earlier = count == 0, .holds_later = true}),
      [&](const Placement& at) { return driver().clEnqueueBarrierWithWaitList(queue, at.count, at.list, event); });
}

cl_int enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* list) {
  return enqueue({queue, count, list, nullptr}, fence({.holds_later = true}),
                 [&](const Placement& at) { return driver().clEnqueueWaitForEvents(queue, at.count, at.list); });
}

}  // namespace

void install_fences(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clEnqueueMarker), marker>(table);
  hook<CLSAN_ENTRY(clEnqueueMarkerWithWaitList), marker_with_wait_list>(table);
  hook<CLSAN_ENTRY(clEnqueueBarrier), barrier>(table);
  hook<CLSAN_ENTRY(clEnqueueBarrierWithWaitList), barrier_with_wait_list>(table);
  hook<CLSAN_ENTRY(clEnqueueWaitForEvents), enqueue_wait>(table);
}

}  // namespace clsan::interceptors
