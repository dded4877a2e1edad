// Launching kernels.

#include "interceptors/launches.h"

#include "capture/record/recorder.h"
#include "checks/api/launch.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/lead.h"
#include "launch/monitor.h"
#include "launch/run.h"
#include "report/filter.h"
#include "shadow/freed_arguments.h"
#include "shadow/parent_pool.h"

namespace clsan::interceptors {
namespace {

/// `in_driver` takes the kernel to launch and its Placement.
template <typename InDriver>
cl_int launch_kernel(const Placement& given, cl_kernel handle, const shadow::Geometry& geometry, InDriver in_driver) {
  Command command;  // With braces, compilers zero all of it first.
  command.type = CommandType::launch;
  cl_int refusal = begin(command, given);
  const auto kernel = shadow::find(handle);
  const bool is_known = kernel && command.queue;
  if (const cl_int released = is_known ? CL_SUCCESS : first_released(given.queue, handle)) return released;
  if (refusal != CL_SUCCESS) return refusal;
  if (!is_known) {
    shadow::visibility().unseen_writes = true;
    const cl_int status = submit(command, [&](const Placement& at) { return in_driver(handle, at); });
    if (status == CL_SUCCESS) launch::report_unseen_launch(kernel.get());
    return status;
  }
  const capture::CurrentLaunch current;
  launch::Number number;
  report::attempt([&] {
    kernel->follow_scope();
    if (shadow::has_pools.load(std::memory_order_relaxed)) shadow::follow_pools(*kernel);
    if (!kernel->has_plain_arguments()) shadow::follow_frees(*kernel);
    number.is_captured = capture::is_on && capture::CurrentLaunch::copy(command, *kernel, geometry, number.value);
    const bool is_excluded = report::is_excluded(kernel->signature->name);
    refusal = api::report_on_launch(*kernel, *command.queue, is_excluded);
    if (!is_excluded) api::report_empty_group(*kernel, geometry, command.queue->device);
  });
  if (refusal != CL_SUCCESS) return refusal;

  const auto with_waits = [&](cl_kernel used, cl_event* event) {
    const Placement at{given.queue, command.waits.count(), command.waits.list(), event};
    return shadow::with_room([&] { return in_driver(used, at); });
  };
  launch::LaunchMonitor monitor{command, with_waits};
  const cl_int status = finish(command, launch::run(command, *kernel, geometry, number, monitor.enqueue()));
  if (status == CL_SUCCESS) {
    if (command.launch->has_changed)
      report::attempt([&] { api::report_accepted_launch(*command.launch, command.queue->device); });
    monitor.follow();
    if (command.launch->is_stopgap) launch::limit_lead(*command.queue);
  } else {
    report::attempt([&] { api::report_refused_launch(*kernel, geometry, command.queue->device, status); });
  }
  return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  const auto in_driver = [&](cl_kernel used, const Placement& at) {
    return driver().clEnqueueNDRangeKernel(queue, used, dimensions, offset, global, local, at.count, at.list, at.event);
  };
  return launch_kernel({queue, count, list, event}, kernel, geometry_of(dimensions, offset, global, local), in_driver);
}

/// The shortcut of enqueue_range().
bool enqueue_routine(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  if (count > 0 || list || event || !launch::has_routine_launches()) return false;
  const auto kernel = shadow::find(handle);
  const shadow::Geometry geometry = geometry_of(dimensions, offset, global, local);
  if (!kernel || !launch::may_be_routine(*kernel, geometry)) return false;
  const shadow::Call call{"clEnqueueNDRangeKernel"};
  Command command;
  command.type = CommandType::launch;
  command.queue_handle = queue;
  command.queue = shadow::find(queue);
  const auto in_driver = [&](cl_kernel used, cl_event* own) {
    return driver().clEnqueueNDRangeKernel(queue, used, dimensions, offset, global, local, 0, nullptr, own);
  };
  return command.queue && launch::run_routine(command, *kernel, geometry, in_driver);
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list, cl_event* event) {
  const auto in_driver = [&](cl_kernel used, const Placement& at) {
    return driver().clEnqueueTask(queue, used, at.count, at.list, at.event);
  };
  return launch_kernel({queue, count, list, event}, kernel, {.has_local = true}, in_driver);
}

}  // namespace

shadow::Geometry geometry_of(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local) {
  shadow::Geometry geometry{.dimensions = dimensions, .has_global = global != nullptr, .has_local = local != nullptr};
  if (dimensions > geometry.global.size()) return geometry;
  for (cl_uint axis = 0; axis < dimensions; ++axis) {
    if (offset) geometry.offset[axis] = offset[axis];
    if (global) geometry.global[axis] = global[axis];
    if (local) geometry.local[axis] = local[axis];
  }
  return geometry;
}

void install_launches(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clEnqueueNDRangeKernel), enqueue_range, Refuser::body, enqueue_routine>(table);
  hook<CLSAN_ENTRY(clEnqueueTask), enqueue_task, Refuser::body>(table);
}

}  // namespace clsan::interceptors
