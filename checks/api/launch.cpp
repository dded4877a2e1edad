#include "checks/api/launch.h"

#include <cstring>

#include "checks/api/arguments.h"
#include "checks/api/launch_config.h"
#include "checks/api/use_after_release.h"
#include "shadow/call.h"
#include "shadow/freed_arguments.h"
#include "shadow/objects.h"

namespace clsan::api {
namespace {

using shadow::Argument;
using shadow::Kernel;

KernelLimits limits_of(const Kernel& kernel, const Device& device) {
  const auto ask = [&]<typename Value>(Value, cl_kernel_work_group_info name) {
    return query<Value>(driver().clGetKernelWorkGroupInfo, static_cast<cl_kernel>(kernel.handle), device.handle, name);
  };
  return {ask(size_t{}, CL_KERNEL_WORK_GROUP_SIZE), ask(std::array<size_t, 3>{}, CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
          ask(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE)};
}

/// Of a signature, on the device of its first launch with a local size. It spares each launch the queries.
struct FirstLimits : shadow::State {
  FirstLimits(const Kernel& kernel, const Device& of) : device(of.handle), limits(limits_of(kernel, of)) {}

  cl_device_id device;
  KernelLimits limits;
  report::OncePerScope warning;
};

/// The checks that need to run only when an argument has changed.
cl_int report_on_new_arguments(const Kernel& kernel, const shadow::Queue& queue) {
  bool has_local = false;
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const Argument& argument = kernel.arguments->list[index];
    has_local |= argument.kind == Argument::Kind::local;
    if (argument.kind == Argument::Kind::pointer) shadow::report_here(misaligned_pointer(kernel, index));
    if (argument.kind == Argument::Kind::object) shadow::report_here(image_against_flags(kernel, index));
    if (argument.kind != Argument::Kind::value || argument.size != sizeof(cl_mem)) continue;
    cl_mem handle = nullptr;
    std::memcpy(&handle, argument.bytes.data(), sizeof handle);
    if (const auto memory = shadow::find(handle)) shadow::report_here(handle_as_number(kernel, index, *memory));
  }
  if (!has_local && kernel.signature->launches > 0) return CL_SUCCESS;
  // Some drivers accept too much local memory and then abort.
  const bool too_much = shadow::report_here(local_memory(kernel, queue.device, limits_of(kernel, queue.device)));
  return too_much ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
}

}  // namespace

cl_int refuse_released_arguments(const Kernel& kernel) {
  cl_int status = CL_SUCCESS;
  if (kernel.has_plain_arguments()) return status;
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    const auto& object = kernel.arguments->list[index].object;
    if (!object || object->alive() || shadow::visibility().unseen_arguments) continue;
    if (shadow::is_freed_usm(kernel.arguments->list[index])) continue;
    // Without its type, the argument may be a number that merely equalled a handle.
    if (kernel.signature->parameters[index].kind == shadow::Parameter::Kind::unknown) continue;
    report::submit(
        released_argument(shadow::Call::name(), *kernel.signature, index, *object, report::Stack::capture()));
    status = object->type == shadow::ObjectType::svm ? CL_INVALID_KERNEL_ARGS : shadow::invalid(object->type);
  }
  return status;
}

cl_int report_on_launch(const Kernel& kernel, const shadow::Queue& queue, bool is_excluded) {
  if (const cl_int status = refuse_released_arguments(kernel)) return status;
  return kernel.has_new_arguments && !is_excluded ? report_on_new_arguments(kernel, queue) : CL_SUCCESS;
}

void report_empty_group(const Kernel& kernel, const shadow::Geometry& geometry, const Device& device) {
  if (geometry.local[0] * geometry.local[1] * geometry.local[2] != 0) return;
  auto& first = kernel.signature->state<FirstLimits>(kernel, device);
  if (!first.warning.is_done() && shadow::report_here(launch_invalid(kernel, geometry, device, first.limits)))
    first.warning.claim();
}

void report_accepted_launch(const shadow::LaunchDetails& launch, const Device& device) {
  const Kernel& kernel = launch.kernel;
  const shadow::Geometry& geometry = launch.geometry;
  if (!geometry.has_local || launch.is_excluded) return;
  auto& first = kernel.signature->state<FirstLimits>(kernel, device);
  if (first.warning.is_done()) return;
  const bool is_suspect = first.device == device.handle
                              ? launch_invalid(kernel, geometry, device, first.limits).has_value()
                              : launch.is_warm_up;
  // A kernel's limit may change with its arguments.
  if (is_suspect && shadow::report_here(launch_invalid(kernel, geometry, device, limits_of(kernel, device))))
    first.warning.claim();
}

void report_refused_launch(const Kernel& kernel, const shadow::Geometry& geometry, const Device& device,
                           cl_int status) {
  if (status != CL_INVALID_KERNEL_ARGS) {
    shadow::report_here(launch_refused(kernel, geometry, device, limits_of(kernel, device), status));
    return;
  }
  for (std::uint32_t index = 0; index < kernel.arguments->list.size(); ++index) {
    if (kernel.arguments->list[index].kind == Argument::Kind::unset) shadow::report_here(argument_unset(kernel, index));
  }
}

}  // namespace clsan::api
