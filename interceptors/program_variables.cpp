// Intel's functions by which the host reaches a program-scope variable, as SYCL does for a device_global. Each
// executable has its own copy of the variables, so these calls go to the one in which the kernels run.

#include "checks/twins/program_twins.h"
#include "interceptors/enqueue.h"
#include "interceptors/extension_hook.h"
#include "interceptors/install.h"
#include "launch/plan.h"

namespace clsan::interceptors {
namespace {

cl_program holder_of_variables(cl_program handle, cl_device_id device_handle) {
  const auto program = shadow::find(handle);
  const config::Options& options = config::current();
  cl_program holder = handle;
  if (!program || !launch::uses_twins(options)) return holder;
  report::attempt([&] {
    const auto& devices = program->context->devices;
    const auto device = std::ranges::find(devices, device_handle, &Device::handle);
    if (device == devices.end()) return;
    const auto twins = twins::ProgramTwins::of(*program);
    twins->describe_originals_once();
    if (const auto& twin = twins->state_holder(*device, launch::uses_deep_twins(options)).twin)
      holder = twin->program.get();
  });
  return holder;
}

template <typename HostPointer>
cl_int transfer_variable(Next<> next, cl_command_queue queue, cl_program program, const char* name, cl_bool blocking,
                         size_t size, size_t offset, HostPointer pointer, cl_uint count, const cl_event* list,
                         cl_event* event) {
  const Region on_host = Region::at(pointer, size);
  const std::array effects{std::is_same_v<HostPointer, const void*> ? reads(on_host) : writes(on_host)};
  const auto known = shadow::find(queue);
  cl_program holder = known ? holder_of_variables(program, known->device.handle) : program;
  return enqueue({queue, count, list, event}, transfer(effects, blocking), [&](const Placement& at) {
    return next(queue, holder, name, blocking, size, offset, pointer, at.count, at.list, event);
  });
}

cl_int get_variable_pointer(Next<> next, cl_device_id device, cl_program program, const char* name, size_t* size,
                            void** pointer) {
  return next(device, holder_of_variables(program, device), name, size, pointer);
}

}  // namespace

void install_program_variables(cl_icd_dispatch& /*table*/) {
  hook_extension<"clEnqueueReadGlobalVariableINTEL", transfer_variable<void*>>();
  hook_extension<"clEnqueueWriteGlobalVariableINTEL", transfer_variable<const void*>>();
  hook_extension<"clGetDeviceGlobalVariablePointerINTEL", get_variable_pointer>();
}

}  // namespace clsan::interceptors
