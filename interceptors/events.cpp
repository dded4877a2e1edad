// Events: waiting for them, asking about them and setting them.

#include "launch/callbacks.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "shadow/mirror.h"
#include "checks/dependencies/ordering.h"
#include "launch/collect.h"

namespace clsan::interceptors {
namespace {

shadow::Context* context_of(const shadow::Event* event) {
  if (!event || !event->owner) return nullptr;
  if (event->owner->type == shadow::ObjectType::context) return static_cast<shadow::Context*>(event->owner.get());
  return static_cast<shadow::Queue&>(*event->owner).context.get();
}

void after_wait_for(const shadow::Context& context, std::span<const cl_event> events) {
  if (!is_followed(context)) return;
  for (cl_event handle : events) {
    if (const auto event = shadow::find(handle)) host_sees(*event, CL_COMPLETE);
  }
}

cl_int wait_for_events(cl_uint count, const cl_event* list) {
  const std::span given{list, list ? count : 0};
  const WaitList waits{count, list, nullptr};
  if (waits.is_stale()) return CL_INVALID_EVENT;
  const auto first = list && count > 0 ? shadow::find(list[0]) : nullptr;
  const cl_int status = driver().clWaitForEvents(count, list);
  if (shadow::Context* context = context_of(first.get())) {
    after_wait_for(*context, given);
    launch::after_wait(*context, status);
  }
  return status;
}

/// Polling an event until it is complete is a wait as well.
void after_poll(cl_event handle, const shadow::Event& event, cl_int state) {
  shadow::Context* context = context_of(&event);
  if (!context || state > CL_COMPLETE || event.owner->type != shadow::ObjectType::queue) return;
  if (state == CL_COMPLETE && !in_callback) {
    cl_uint count = 1;
    const cl_event* list = &handle;
    const WaitList waits{count, list, nullptr};
    if (count > 1) driver().clWaitForEvents(count, list);
  }
  launch::after_wait(*context, state);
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
  const cl_int status = driver().clGetEventProfilingInfo(event && event->timed_by ? event->timed_by.get() : handle,
                                                         name, size, value, size_ret);
  // Times are available only once the command is complete.
  if (event && status == CL_SUCCESS) host_sees(*event, CL_COMPLETE);
  return status;
}

cl_event create_user_event(cl_context handle, cl_int* status) {
  cl_event event = tracked(driver().clCreateUserEvent(handle, status));
  const auto context = event ? shadow::find(handle) : nullptr;
  if (!context) return event;
  ++context->unset_user_events;
  if (const auto record = shadow::find(event)) report::attempt([&] { user_event_created(*context, *record); });
  return event;
}

cl_int set_user_event_status(cl_event handle, cl_int state) {
  const auto event = shadow::find(handle);
  shadow::Context* context = context_of(event.get());
  if (context && state < 0) context->failed_on_purpose = true;
  if (context) Mirror::update_all(*context);
  const cl_int status = driver().clSetUserEventStatus(handle, state);
  if (context && status == CL_SUCCESS) --context->unset_user_events;
  if (event && status == CL_SUCCESS) user_event_set(*event);
  return status;
}

using Notify = void(CL_CALLBACK*)(cl_event, cl_int, void*);

/// The callback is given the handle, and may use it after the program's last release.
cl_int set_event_callback(cl_event handle, cl_int state, Notify notify, void* data) {
  struct Callback {
    std::shared_ptr<shadow::Event> event;
    Notify notify;
    void* data;
  };
  const auto event = shadow::find(handle);
  if (!event || !notify) return driver().clSetEventCallback(handle, state, notify, data);
  const Notify relay = [](cl_event same, cl_int reached, void* own) {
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
    prepare_for_callbacks(*context);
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
  hook<CLSAN_ENTRY(clRetainEvent), retain<&cl_icd_dispatch::clRetainEvent, cl_event>>(table);
  hook<CLSAN_ENTRY(clReleaseEvent), release<&cl_icd_dispatch::clReleaseEvent, cl_event>>(table);
  hook<CLSAN_ENTRY(clGetEventInfo), get_event_info>(table);
  hook<CLSAN_ENTRY(clGetEventProfilingInfo), get_profiling_info>(table);
  hook<CLSAN_ENTRY(clSetEventCallback), set_event_callback>(table);
  hook<CLSAN_ENTRY(clWaitForEvents), wait_for_events>(table);
}

}  // namespace clsan::interceptors
