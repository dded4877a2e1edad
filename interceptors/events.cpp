// Events: waiting for them, asking about them and setting them.

#include "checks/dependencies/missing_flush.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/callbacks.h"
#include "launch/collect.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

shadow::Context* context_of(const shadow::Event* event) { return event ? event->context() : nullptr; }

void host_sees(const shadow::Event& event, cl_int state) {
  if (const shadow::Context* context = event.context())
    shadow::checks().host_saw({.context = *context, .event = &event, .state = state});
}

cl_int wait_for_events(cl_uint count, const cl_event* list) {
  shadow::WaitList waits{count, list};
  if (!add_follow_ups(waits, nullptr)) return CL_INVALID_EVENT;
  dependencies::before_wait_for(waits.given());
  const auto first = list && count > 0 ? shadow::find(list[0]) : nullptr;
  const cl_int status = driver().clWaitForEvents(waits.count(), waits.list());
  shadow::Context* context = context_of(first.get());
  if (!context) return status;
  for (cl_event handle : waits.given()) {
    const auto event = shadow::find(handle);
    if (event) host_sees(*event, CL_COMPLETE);
    if (event && event->queue() && status == CL_SUCCESS) launch::tracker_of(*event->queue()).reach(event->position);
  }
  launch::after_wait(*context, status);
  return status;
}

/// Polling an event until it is complete is a wait as well.
void after_poll(cl_event handle, const shadow::Event& event, cl_int state) {
  const shadow::Queue* queue = event.queue();
  if (!queue || state > CL_COMPLETE) return;
  if (state == CL_COMPLETE && !in_callback) {
    shadow::WaitList waits{1, &handle};
    if (add_follow_ups(waits, nullptr) && waits.count() > 1) driver().clWaitForEvents(waits.count(), waits.list());
    launch::tracker_of(*queue).reach(event.position);
  }
  launch::after_wait(*queue->context, state);
}

cl_int get_event_info(cl_event handle, cl_event_info name, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetEventInfo(handle, name, size, value, size_ret);
  const auto event = shadow::find(handle);
  if (!event || !value) return status;
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
    if (status == CL_SUCCESS) host_sees(*event, *static_cast<cl_int*>(value));
    after_poll(handle, *event, status == CL_SUCCESS ? *static_cast<cl_int*>(value) : status);
  }
  if (name == CL_EVENT_COMMAND_TYPE && status == CL_SUCCESS && event->stands_for != 0) {
    *static_cast<cl_command_type*>(value) = event->stands_for;
  }
  return status;
}

cl_int get_profiling_info(cl_event handle, cl_profiling_info name, size_t size, void* value, size_t* size_ret) {
  const auto event = shadow::find(handle);
  cl_int status = driver().clGetEventProfilingInfo(event && event->timed_by ? event->timed_by.get() : handle, name,
                                                   size, value, size_ret);
  if (event && event->started_by && status == CL_SUCCESS && name <= CL_PROFILING_COMMAND_START)
    status = driver().clGetEventProfilingInfo(event->started_by.get(), name, size, value, size_ret);
  // Times are available only once the command is complete.
  if (event && status == CL_SUCCESS) host_sees(*event, CL_COMPLETE);
  return status;
}

cl_event create_user_event(cl_context handle, cl_int* status) {
  cl_event event = driver().clCreateUserEvent(handle, status);
  if (!event) return nullptr;
  record_or_lose_track(shadow::ObjectType::event, [&] { track_user_event(event); });
  if (const auto context = shadow::find(handle)) ++context->unset_user_events;
  return event;
}

cl_int set_user_event_status(cl_event handle, cl_int state) {
  const auto event = shadow::find(handle);
  shadow::Context* context = context_of(event.get());
  if (context && state < 0) context->failed_on_purpose = true;
  if (event && event->is_user_event) host_sees(*event, state);
  const cl_int status = driver().clSetUserEventStatus(handle, state);
  if (context && status == CL_SUCCESS) --context->unset_user_events;
  return status;
}

using EventCallback = void(CL_CALLBACK*)(cl_event, cl_int, void*);

/// The callback is given the handle, and may use it after the program's last release.
cl_int set_event_callback(cl_event handle, cl_int state, EventCallback notify, void* data) {
  struct Callback {
    std::shared_ptr<shadow::Event> event;
    EventCallback notify;
    void* data;
  };
  const auto event = shadow::find(handle);
  if (!event || !notify) return driver().clSetEventCallback(handle, state, notify, data);
  const EventCallback relay = [](cl_event same, cl_int reached, void* own) {
    const std::unique_ptr<Callback> callback{static_cast<Callback*>(own)};
    const CallbackScope scope;
    host_sees(*callback->event, reached);
    callback->notify(same, reached, callback->data);
    if (shadow::Context* context = context_of(callback->event.get())) --context->pending_callbacks;
    drop_ref(callback->event);
  };
  auto* callback = new Callback{event, notify, data};
  add_ref(*event);
  shadow::Context* context = context_of(event.get());
  if (context) {
    ++context->pending_callbacks;
    launch::prepare_for_callbacks(*context);
  }
  const cl_int status = driver().clSetEventCallback(handle, state, relay, callback);
  if (status != CL_SUCCESS) {
    if (context) --context->pending_callbacks;
    delete callback;
    drop_ref(event);
  }
  return status;
}

}  // namespace

void install_events(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateUserEvent), create_user_event>(table);
  hook<CLSAN_ENTRY(clSetUserEventStatus), set_user_event_status>(table);
  hook_retain<CLSAN_ENTRY(clRetainEvent), cl_event>(table);
  hook_release<CLSAN_ENTRY(clReleaseEvent), cl_event>(table);
  hook<CLSAN_ENTRY(clGetEventInfo), get_event_info>(table);
  hook<CLSAN_ENTRY(clGetEventProfilingInfo), get_profiling_info>(table);
  hook<CLSAN_ENTRY(clSetEventCallback), set_event_callback>(table);
  hook<CLSAN_ENTRY(clWaitForEvents), wait_for_events>(table);
}

}  // namespace clsan::interceptors
