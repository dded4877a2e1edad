// Other drivers' habits with kernel arguments.

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

cl_icd_dispatch next;

bool is_from_binary(cl_kernel kernel) {
  cl_program program = nullptr;
  pocl().clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), static_cast<void*>(&program), nullptr);
  return ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE).empty();
}

cl_int get_invented_info(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t capacity, void* value,
                         size_t* size) {
  const std::string type = ask_text(pocl().clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
  if (!is_from_binary(kernel) || type.empty())
    return next.clGetKernelArgInfo(kernel, index, name, capacity, value, size);
  const Reply reply{capacity, value, size};
  const bool is_pointer = type.ends_with('*');
  const bool keeps_type = type.starts_with("image") || type == "sampler_t";
  if (name == CL_KERNEL_ARG_NAME) return reply.text("arg" + std::to_string(index));
  if (name == CL_KERNEL_ARG_TYPE_NAME && !keeps_type) return reply.text(is_pointer ? "__opaque_ptr;8" : "__opaque;4");
  if (name == CL_KERNEL_ARG_TYPE_QUALIFIER) return reply.with<cl_kernel_arg_type_qualifier>(CL_KERNEL_ARG_TYPE_NONE);
  if (name == CL_KERNEL_ARG_ACCESS_QUALIFIER && is_pointer) return reply.with<cl_uint>(CL_KERNEL_ARG_ACCESS_READ_WRITE);
  return pocl().clGetKernelArgInfo(kernel, index, name, capacity, value, size);
}

cl_int get_version_3_1(cl_device_id device, cl_device_info name, size_t capacity, void* value, size_t* size) {
  const Reply reply{capacity, value, size};
  if (name == CL_DEVICE_VERSION) return reply.text("OpenCL 3.1 mock");
  if (name == CL_DEVICE_NUMERIC_VERSION) return reply.with<cl_version>(CL_MAKE_VERSION(3, 1, 0));
  return next.clGetDeviceInfo(device, name, capacity, value, size);
}

cl_int set_argument_3_1(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return next.clSetKernelArg(kernel, index, size == 0 && !value ? 1 : size, value);
}

}  // namespace

void patch_arguments(cl_icd_dispatch& table) {
  next = table;
  // PoCL has the information for a build without options, too.
  if (settings().argument_info == "always") table.clGetKernelArgInfo = pocl().clGetKernelArgInfo;
  if (settings().argument_info == "invented") table.clGetKernelArgInfo = get_invented_info;
  if (settings().is_opencl_3_1) {
    table.clGetDeviceInfo = get_version_3_1;
    table.clSetKernelArg = set_argument_3_1;
  }
}

}  // namespace clsan::mock
