// A launch that kills the device. Commands enqueued before it run; it and all later ones are accepted and never run.

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <tuple>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

// NVIDIA's own code, which no header names.
constexpr cl_int kIllegalAccess = -9999;

cl_icd_dispatch healthy;

/// Stands in for the fatal launch, so it completes when the device dies.
std::atomic<cl_event> death = nullptr;

bool doomed() { return death != nullptr; }

bool dead() {
  if (!doomed()) return false;
  cl_int status = CL_QUEUED;
  pocl().clGetEventInfo(death, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  return status <= CL_COMPLETE;
}

void wait_for_death() {
  cl_event event = death;
  pocl().clWaitForEvents(1, &event);
}

[[noreturn]] void abort_at_death() {
  wait_for_death();
  std::fputs("mock driver: memory access fault\n", stderr);
  std::abort();
}

cl_int fail_at_death(cl_int error) {
  if (settings().fault_aborts_in == "wait") abort_at_death();
  while (settings().fault_aborts_in == "thread") pause();
  wait_for_death();
  return error;
}

/// The marker completes normally, and so callbacks report success as NVIDIA's do.
cl_int drop(cl_command_queue queue, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  return pocl().clEnqueueMarkerWithWaitList(queue, wait_count, waits, event);
}

constexpr size_t kNeverBlocks = 0;

/// Wraps an enqueue function that ends in a wait list and an event. Its parameter `Blocking` is the blocking flag.
template <auto Function, size_t Blocking = kNeverBlocks>
void drop_when_doomed(cl_icd_dispatch& table) {
  table.*Function = [](auto... parameters) -> cl_int {
    if (!doomed()) return (healthy.*Function)(parameters...);
    const std::tuple all{parameters...};
    if constexpr (Blocking != kNeverBlocks) {
      if (std::get<Blocking>(all)) return fail_at_death(CL_OUT_OF_RESOURCES);
    }
    constexpr size_t count = sizeof...(parameters);
    return drop(std::get<0>(all), std::get<count - 3>(all), std::get<count - 2>(all), std::get<count - 1>(all));
  };
}

bool is_fatal(cl_kernel kernel) {
  static std::atomic<size_t> launches = 0;
  const std::string& name = settings().fault_kernel;
  return !name.empty() && ask_text(pocl().clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME) == name &&
         ++launches == settings().fault_launch;
}

/// Counts a launch, and tells whether the device is doomed with it.
bool dooms(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits) {
  if (!doomed() && is_fatal(kernel)) {
    cl_event marker = nullptr;
    drop(queue, wait_count, waits, &marker);
    death = marker;
    if (settings().fault_aborts_in == "thread") std::thread(abort_at_death).detach();
  }
  return doomed();
}

cl_int enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                      const size_t* global, const size_t* local, cl_uint wait_count, const cl_event* waits,
                      cl_event* event) {
  if (dooms(queue, kernel, wait_count, waits)) return drop(queue, wait_count, waits, event);
  return healthy.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint wait_count, const cl_event* waits,
                    cl_event* event) {
  if (dooms(queue, kernel, wait_count, waits)) return drop(queue, wait_count, waits, event);
  return healthy.clEnqueueTask(queue, kernel, wait_count, waits, event);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint wait_count, const cl_event* waits, cl_event* event, cl_int* status) {
  if (doomed()) return refuse(status, blocking ? fail_at_death(CL_OUT_OF_RESOURCES) : CL_OUT_OF_RESOURCES);
  return healthy.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count, waits, event, status);
}

cl_int finish(cl_command_queue queue) {
  const cl_int status = healthy.clFinish(queue);
  return doomed() ? fail_at_death(CL_INVALID_COMMAND_QUEUE) : status;
}

cl_int wait_for_events(cl_uint count, const cl_event* events) {
  const cl_int status = healthy.clWaitForEvents(count, events);
  return doomed() ? fail_at_death(kIllegalAccess) : status;
}

cl_int get_event_info(cl_event event, cl_event_info name, size_t capacity, void* value, size_t* size) {
  const cl_int status = healthy.clGetEventInfo(event, name, capacity, value, size);
  if (status != CL_SUCCESS || name != CL_EVENT_COMMAND_EXECUTION_STATUS || !doomed()) return status;
  return Reply{capacity, value, size}.with<cl_int>(dead() ? kIllegalAccess : CL_SUBMITTED);
}

cl_context create_context(const cl_context_properties* properties, cl_uint device_count, const cl_device_id* devices,
                          void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  if (dead()) return refuse(status, CL_OUT_OF_RESOURCES);
  return healthy.clCreateContext(properties, device_count, devices, notify, data, status);
}

}  // namespace

void patch_faults(cl_icd_dispatch& table) {
  if (settings().rectangular_reads_fail) {
    table.clEnqueueReadBufferRect = [](auto...) -> cl_int { return CL_OUT_OF_RESOURCES; };
  }
  healthy = table;
  table.clEnqueueNDRangeKernel = enqueue_kernel;
  table.clEnqueueTask = enqueue_task;
  table.clEnqueueMapBuffer = map_buffer;
  table.clFinish = finish;
  table.clWaitForEvents = wait_for_events;
  table.clGetEventInfo = get_event_info;
  table.clCreateContext = create_context;

  using Table = cl_icd_dispatch;
  drop_when_doomed<&Table::clEnqueueReadBuffer, 2>(table);
  drop_when_doomed<&Table::clEnqueueReadBufferRect, 2>(table);
  drop_when_doomed<&Table::clEnqueueReadImage, 2>(table);
  drop_when_doomed<&Table::clEnqueueWriteBuffer, 2>(table);
  drop_when_doomed<&Table::clEnqueueWriteBufferRect, 2>(table);
  drop_when_doomed<&Table::clEnqueueWriteImage, 2>(table);
  drop_when_doomed<&Table::clEnqueueSVMMemcpy, 1>(table);
  drop_when_doomed<&Table::clEnqueueSVMMap, 1>(table);
  drop_when_doomed<&Table::clEnqueueCopyBuffer>(table);
  drop_when_doomed<&Table::clEnqueueCopyBufferRect>(table);
  drop_when_doomed<&Table::clEnqueueCopyBufferToImage>(table);
  drop_when_doomed<&Table::clEnqueueCopyImage>(table);
  drop_when_doomed<&Table::clEnqueueCopyImageToBuffer>(table);
  drop_when_doomed<&Table::clEnqueueFillBuffer>(table);
  drop_when_doomed<&Table::clEnqueueFillImage>(table);
  drop_when_doomed<&Table::clEnqueueSVMMemFill>(table);
  drop_when_doomed<&Table::clEnqueueSVMUnmap>(table);
  drop_when_doomed<&Table::clEnqueueUnmapMemObject>(table);
}

}  // namespace clsan::mock
