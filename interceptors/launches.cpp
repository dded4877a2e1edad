// Launching kernels.

#include "interceptors/launches.h"

#include "checks/arguments.h"
#include "checks/launch_config.h"
#include "checks/use_after_release.h"
#include "interceptors/extensions.h"
#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "interceptors/source_checks.h"
#include "launch/stand_ins.h"
#include "launch/watches.h"

namespace clsan::interceptors {
namespace {

using shadow::Argument;
using shadow::Kernel;

void (*before_early_launch)(const shadow::Queue&) = nullptr;

launch::Geometry geometry_of(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local) {
  launch::Geometry geometry{.dimensions = dimensions, .has_global = global != nullptr, .has_local = local != nullptr};
  if (dimensions > geometry.global.size()) return geometry;
  if (offset) std::copy_n(offset, dimensions, geometry.offset.begin());
  if (global) std::copy_n(global, dimensions, geometry.global.begin());
  if (local) std::copy_n(local, dimensions, geometry.local.begin());
  return geometry;
}

checks::KernelLimits limits_of(const Kernel& kernel, const shadow::Device& device) {
  const auto ask = [&]<typename Value>(Value, cl_kernel_work_group_info name) {
    return shadow::query<Value>(driver().clGetKernelWorkGroupInfo, static_cast<cl_kernel>(kernel.handle), device.handle,
                                name);
  };
  return {ask(size_t{}, CL_KERNEL_WORK_GROUP_SIZE), ask(std::array<size_t, 3>{}, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
          ask(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE)};
}

cl_int refuse_released_arguments(const Kernel& kernel) {
  cl_int status = CL_SUCCESS;
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const auto& object = kernel.arguments->list[index].object;
    if (!object || object->alive() || arguments_may_be_set_unseen()) continue;
    // Without its type, the argument may be a number that merely equalled a handle.
    if (kernel.signature->parameters[index].takes == shadow::Parameter::Takes::unknown) continue;
    report::submit(
        checks::released_argument(Call::name(), *kernel.signature, index, *object, report::Stack::capture()));
    status = object->sort == shadow::Sort::svm ? CL_INVALID_KERNEL_ARGS : invalid(object->sort);
  }
  return status;
}

/// The checks that need to run only when an argument has changed.
cl_int check_new_arguments(const Kernel& kernel, const shadow::Queue& queue) {
  bool has_local = false;
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const Argument& argument = kernel.arguments->list[index];
    has_local |= argument.is == Argument::Is::local;
    if (argument.is != Argument::Is::value || argument.size != sizeof(cl_mem)) continue;
    cl_mem handle = nullptr;
    std::memcpy(&handle, argument.bytes.data(), sizeof handle);
    if (const auto memory = shadow::find(handle)) report_here(checks::handle_as_number(kernel, index, *memory));
  }
  if (!has_local && kernel.signature->launches > 0) return CL_SUCCESS;
  // Some drivers accept too much local memory and then abort.
  const bool too_much = report_here(checks::local_memory(kernel, queue.device, limits_of(kernel, queue.device)));
  return too_much ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

cl_int check(Kernel& kernel, const shadow::Queue& queue, const launch::Geometry& geometry) {
  if (const cl_int status = refuse_released_arguments(kernel)) return status;
  const bool early = kernel.signature->launches < launch::kLaunchesWatchedSingly;
  if (early && before_early_launch) before_early_launch(queue);
  const cl_int status = kernel.checked ? CL_SUCCESS : check_new_arguments(kernel, queue);
  if (status != CL_SUCCESS) return status;
  const size_t shape = geometry.fingerprint();
  if (kernel.checked_shape.exchange(shape, std::memory_order_relaxed) != shape || !kernel.checked || early) {
    check_against_source(kernel, geometry, launch::counters().launches + 1, false);
  }
  kernel.checked = true;
  return CL_SUCCESS;
}

void explain(const Kernel& kernel, const launch::Geometry& geometry, const shadow::Device& device, cl_int status) {
  if (status != CL_INVALID_KERNEL_ARGS) {
    report_here(checks::launch_refused(kernel, geometry, device, limits_of(kernel, device), status));
    return;
  }
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (kernel.arguments->list[index].is == Argument::Is::unset) report_here(checks::argument_unset(kernel, index));
  }
}

/// The program's event is that of the last copy back, and is timed by the launch.
cl_int launch_with_stand_ins(Command& command, const Kernel& kernel, const launch::StandIns& stand_ins,
                             const launch::Geometry& geometry, cl_event* event,
                             const std::function<cl_int(cl_event*)>& enqueue) {
  cl_event launch_event = nullptr;
  const auto launched =
      launch::watch_of(*command.queue())
          .launch(kernel.signature, stand_ins.arguments(), geometry, event ? &launch_event : nullptr, enqueue);
  if (launched.status != CL_SUCCESS) return command.end_at(0, launched.status);
  shadow::Owned<cl_event> timed_by{launch_event};
  if (event) {
    command.stand_for(shadow::query<cl_command_type>(driver().clGetEventInfo, launch_event, CL_EVENT_COMMAND_TYPE));
  }
  command.begin(false);
  const cl_int status = command.end(stand_ins.copy_back(event));
  if (const auto record = event && status == CL_SUCCESS ? shadow::find(*event) : nullptr) {
    record->timed_by = std::move(timed_by);
  }
  return status;
}

cl_int launch_watched(Command& command, Kernel& kernel, const launch::Geometry& geometry, cl_event* event,
                      const std::function<cl_int(cl_event*)>& enqueue) {
  launch::StandIns stand_ins{kernel, *command.queue()};
  if (!stand_ins.empty()) stand_ins.put_in(command.wait_count(), command.wait_list());
  if (!stand_ins.empty()) return launch_with_stand_ins(command, kernel, stand_ins, geometry, event, enqueue);
  const auto launched =
      launch::watch_of(*command.queue()).launch(kernel.signature, kernel.arguments, geometry, event, enqueue);
  return command.end_at(launched.position, launched.status);
}

/// `enqueue` takes the place for the event; it reads the wait list, which the command may have lengthened.
cl_int launch_kernel(Command& command, cl_kernel handle, const launch::Geometry& geometry, cl_event* event,
                     const std::function<cl_int(cl_event*)>& enqueue) {
  if (command.refusal() != CL_SUCCESS) return command.refusal();
  const auto kernel = shadow::find(handle);
  const shadow::Queue* queue = command.queue();
  if (!kernel || !queue) {
    command.begin(false);
    const cl_int status = command.end(enqueue(event));
    if (status != CL_SUCCESS) return status;
    ++launch::counters().launches;
    report::attempt(
        [] { report::note({"Some launches were not checked: their kernel or queue was created unseen."}); });
    return status;
  }

  cl_int refusal = CL_SUCCESS;
  report::attempt([&] { refusal = check(*kernel, *queue, geometry); });
  if (refusal != CL_SUCCESS) return refusal;
  const cl_int status = launch_watched(command, *kernel, geometry, event, enqueue);
  if (status != CL_SUCCESS) report::attempt([&] { explain(*kernel, geometry, queue->device, status); });
  return status;
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  Command command{queue, count, list, event};
  const auto enqueue = [&](cl_event* out) {
    return driver().clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, list, out);
  };
  return launch_kernel(command, kernel, geometry_of(dimensions, offset, global, local), event, std::cref(enqueue));
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event* list, cl_event* event) {
  Command command{queue, count, list, event};
  const auto enqueue = [&](cl_event* out) { return driver().clEnqueueTask(queue, kernel, count, list, out); };
  return launch_kernel(command, kernel, {.has_local = true}, event, std::cref(enqueue));
}

cl_int enqueue_native(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* block, size_t block_size,
                      cl_uint buffer_count, const cl_mem* buffers, const void** places, cl_uint count,
                      const cl_event* list, cl_event* event) {
  std::vector<cl_mem> rebased(buffers, buffers + (buffers ? buffer_count : 0));
  for (cl_mem& buffer : rebased) {
    if (const cl_int status = refuse_if_released(shadow::Sort::memory, buffer)) return status;
    const auto memory = shadow::find(buffer);
    if (!memory || !memory->needs_rebasing()) continue;
    if (cl_mem alias = memory->allocation->alias(memory->flags & ~shadow::kHostPointerFlags)) buffer = alias;
  }
  return driver().clEnqueueNativeKernel(queue, function, block, block_size, buffer_count,
                                        rebased.empty() ? buffers : rebased.data(), places, count, list, event);
}

}  // namespace

void call_before_early_launches(void (*prepare)(const shadow::Queue& queue)) { before_early_launch = prepare; }

void install_launches(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clEnqueueNDRangeKernel), enqueue_range>(table);
  hook<CLSAN_ENTRY(clEnqueueTask), enqueue_task>(table);
  hook_command<CLSAN_ENTRY(clEnqueueNativeKernel), enqueue_native>(table);
}

}  // namespace clsan::interceptors
