// Kernel objects.

#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "launch/run.h"

namespace clsan::interceptors {
namespace {

cl_kernel created(cl_kernel handle) {
  if (const auto kernel = shadow::find(tracked(handle))) launch::prepare_kernel(*kernel);
  return handle;
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  return created(driver().clCreateKernel(program, name, status));
}

cl_int create_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count_out) {
  cl_uint own_count = 0;
  cl_uint* count = count_out || !kernels ? count_out : &own_count;
  const cl_int status = driver().clCreateKernelsInProgram(program, room, kernels, count);
  if (status != CL_SUCCESS || !kernels) return status;
  for (cl_kernel kernel : std::span{kernels, std::min(*count, room)}) created(kernel);
  return status;
}

cl_kernel clone_kernel(cl_kernel handle, cl_int* status) {
  cl_kernel clone = tracked(driver().clCloneKernel(handle, status));
  const auto source = shadow::find(handle);
  if (const auto kernel = shadow::find(clone); kernel && source) {
    kernel->arguments = source->arguments;
    kernel->has_had_refusal = source->has_had_refusal;
  }
  return clone;
}

cl_int get_argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size, void* value,
                         size_t* size_ret) {
  const auto kernel = shadow::find(handle);
  if (kernel && kernel->program->hide_argument_info && index < kernel->signature->parameters.size()) {
    return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  }
  return driver().clGetKernelArgInfo(handle, index, name, size, value, size_ret);
}

}  // namespace

void install_kernels(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clCreateKernel), create_kernel>(table);
  hook<CLSAN_ENTRY(clCreateKernelsInProgram), create_kernels>(table);
  hook<CLSAN_ENTRY(clCloneKernel), clone_kernel>(table);
  hook_retain<CLSAN_ENTRY(clRetainKernel), cl_kernel>(table);
  hook_release<CLSAN_ENTRY(clReleaseKernel), cl_kernel>(table);
  hook<CLSAN_ENTRY(clGetKernelInfo)>(table);
  hook<CLSAN_ENTRY(clGetKernelArgInfo), get_argument_info>(table);
  hook<CLSAN_ENTRY(clGetKernelWorkGroupInfo)>(table);
  hook<CLSAN_ENTRY(clGetKernelSubGroupInfo)>(table);
}

}  // namespace clsan::interceptors
