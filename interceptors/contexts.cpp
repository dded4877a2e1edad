// Contexts, command queues and samplers.

#include "checks/dependencies/missing_flush.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "interceptors/queue_references.h"
#include "launch/collect.h"
#include "launch/trackers.h"
#include "programs/background_build.h"
#include "shadow/allocation_list.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

cl_int get_context_info(cl_context handle, cl_context_info name, size_t size, void* value, size_t* size_ret) {
  const auto context = name == CL_CONTEXT_REFERENCE_COUNT && value ? shadow::find(handle) : nullptr;
  if (context) shadow::parent_pool().drain();
  if (context) shadow::AllocationList::of(*context).end_quarantine();
  if (context) programs::wait_for_builds(*context);
  const cl_uint ours = context ? context->resources->references() : 0;
  const cl_int status = driver().clGetContextInfo(handle, name, size, value, size_ret);
  if (context && status == CL_SUCCESS) {
    auto& count = *static_cast<cl_uint*>(value);
    count -= std::min(count, ours);
  }
  return status;
}

cl_int get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t size, void* value, size_t* size_ret) {
  const auto queue = name == CL_QUEUE_REFERENCE_COUNT && value ? shadow::find(handle) : nullptr;
  // Some drivers count a marker's event as a reference to its queue.
  if (queue) shadow::parent_pool().drain();
  const cl_int status = driver().clGetCommandQueueInfo(handle, name, size, value, size_ret);
  if (queue && status == CL_SUCCESS) *static_cast<cl_uint*>(value) += queue->withheld_references;
  return status;
}

cl_int finish_queue(cl_command_queue handle) {
  const auto queue = shadow::find(handle);
  if (queue) dependencies::before_finish(*queue);
  std::uint64_t position = 0;
  if (queue) report::attempt([&] { position = launch::tracker_of(*queue).before_wait(launch::Waiter::host); });
  const cl_int status = driver().clFinish(handle);
  if (queue && status == CL_SUCCESS) launch::tracker_of(*queue).reach(position);
  if (queue) shadow::checks().host_saw({.context = *queue->context, .queue = queue.get()});
  if (queue) launch::after_wait(*queue->context, status);
  return status;
}

cl_int flush(cl_command_queue handle) {
  const auto queue = shadow::find(handle);
  if (queue) dependencies::note_flush(*queue);
  const cl_int status = driver().clFlush(handle);
  if (queue && status != CL_SUCCESS) launch::after_refusal(*queue->context, status);
  return status;
}

}  // namespace

void install_contexts(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateContext)>(table);
  hook<CLSAN_ENTRY(clCreateContextFromType)>(table);
  hook_retain<CLSAN_ENTRY(clRetainContext), cl_context>(table);
  hook_release<CLSAN_ENTRY(clReleaseContext), cl_context>(table);
  hook<CLSAN_ENTRY(clGetContextInfo), get_context_info>(table);
  hook<CLSAN_ENTRY(clSetContextDestructorCallback)>(table);

  hook<CLSAN_ENTRY(clCreateCommandQueue)>(table);
  hook<CLSAN_ENTRY(clCreateCommandQueueWithProperties)>(table);
  constexpr auto kCreateQueue = create_tracked<cl_command_queue, cl_context, cl_device_id, const void*, cl_int*>;
  hook_extension<"clCreateCommandQueueWithPropertiesKHR", kCreateQueue>();
  hook_extension<"clCreateCommandQueueWithPropertiesAPPLE", kCreateQueue>();
  hook_extension<
      "clCreatePerfCountersCommandQueueINTEL",
      create_tracked<cl_command_queue, cl_context, cl_device_id, cl_command_queue_properties, cl_uint, cl_int*>>();
  hook<CLSAN_ENTRY(clRetainCommandQueue), retain_queue, Refuser::hook, retain_live_queue>(table);
  hook<CLSAN_ENTRY(clReleaseCommandQueue), release_queue, Refuser::hook, release_spare_queue>(table);
  hook<CLSAN_ENTRY(clGetCommandQueueInfo), get_queue_info>(table);
  hook<CLSAN_ENTRY(clSetCommandQueueProperty)>(table);
  hook<CLSAN_ENTRY(clSetDefaultDeviceCommandQueue)>(table);
  hook<CLSAN_ENTRY(clFlush), flush>(table);
  hook<CLSAN_ENTRY(clFinish), finish_queue>(table);

  hook<CLSAN_ENTRY(clCreateSampler)>(table);
  hook<CLSAN_ENTRY(clCreateSamplerWithProperties)>(table);
  hook_retain<CLSAN_ENTRY(clRetainSampler), cl_sampler>(table);
  hook_release<CLSAN_ENTRY(clReleaseSampler), cl_sampler>(table);
  hook<CLSAN_ENTRY(clGetSamplerInfo)>(table);
}

}  // namespace clsan::interceptors
