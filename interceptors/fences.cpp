// Markers and barriers: the commands that only order others.

#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

/// `enqueue` reads the wait list, which the command may have lengthened.
template <typename Enqueue>
cl_int fence(dependencies::Fence effect, cl_command_queue queue, cl_uint& count, const cl_event*& list, cl_event* event,
             Enqueue enqueue) {
  Command command{queue, count, list, event, effect};
  if (command.refusal() != CL_SUCCESS) return command.refusal();
  command.begin(false);
  if (command.queue() && effect.follows_earlier && effect.holds_later) launch::tracker_of(*command.queue()).seal();
  return command.end(enqueue());
}

cl_int marker(cl_command_queue queue, cl_event* event) {
  cl_uint count = 0;
  const cl_event* list = nullptr;
  return fence({.follows_earlier = true}, queue, count, list, event,
               [&] { return driver().clEnqueueMarker(queue, event); });
}

cl_int marker_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
  return fence({.follows_earlier = count == 0}, queue, count, list, event,
               [&] { return driver().clEnqueueMarkerWithWaitList(queue, count, list, event); });
}

cl_int barrier(cl_command_queue queue) {
  cl_uint count = 0;
  const cl_event* list = nullptr;
  return fence({.follows_earlier = true, .holds_later = true}, queue, count, list, nullptr,
               [&] { return driver().clEnqueueBarrier(queue); });
}

cl_int barrier_with_wait_list(cl_command_queue queue, cl_uint count, const cl_event* list, cl_event* event) {
  return fence({.follows_earlier = count == 0, .holds_later = true}, queue, count, list, event,
               [&] { return driver().clEnqueueBarrierWithWaitList(queue, count, list, event); });
}

cl_int enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* list) {
  return fence({.holds_later = true}, queue, count, list, nullptr,
               [&] { return driver().clEnqueueWaitForEvents(queue, count, list); });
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
