// Extension functions: USM, which is PoCL's SVM, PoCL's command buffers, and some that no layer can know.

#include <map>
#include <string_view>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

void* allocate_on_host(cl_context context, const void* /*properties*/, size_t size, cl_uint alignment, cl_int* status) {
  void* pointer = pocl().clSVMAlloc(context, CL_MEM_READ_WRITE, size, alignment);
  if (status) *status = pointer ? CL_SUCCESS : CL_INVALID_BUFFER_SIZE;
  return pointer;
}

void* allocate_for_device(cl_context context, cl_device_id /*device*/, const void* properties, size_t size,
                          cl_uint alignment, cl_int* status) {
  return allocate_on_host(context, properties, size, alignment, status);
}

cl_int free_usm(cl_context context, void* pointer) {
  pocl().clSVMFree(context, pointer);
  return CL_SUCCESS;
}

cl_int set_execution_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  const bool is_for_usm =
      name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL && name <= CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  return is_for_usm ? CL_SUCCESS : pocl().clSetKernelExecInfo(kernel, name, size, value);
}

template <typename Function>
void* address_of(Function* function) {
  return reinterpret_cast<void*>(function);
}

void* get_extension_function(cl_platform_id platform, const char* text) {
  const std::string_view name = text;
  if (name == "clCreateBufferNV") return settings().nvidia ? address_of(create_buffer_nv) : nullptr;
  if (name.starts_with("clCommand") || name.ends_with("CommandBufferKHR") || name == "clGetCommandBufferInfoKHR")
    return pocl().clGetExtensionFunctionAddressForPlatform(platform, text);
  const std::map<std::string_view, void*> functions{
      {"clHostMemAllocINTEL", address_of(allocate_on_host)},
      {"clDeviceMemAllocINTEL", address_of(allocate_for_device)},
      {"clSharedMemAllocINTEL", address_of(allocate_for_device)},
      {"clMemFreeINTEL", address_of(free_usm)},
      {"clMemBlockingFreeINTEL", address_of(free_usm)},
      {"clSetKernelArgMemPointerINTEL", address_of(pocl().clSetKernelArgSVMPointer)},
      {"clEnqueueMemcpyINTEL", address_of(pocl().clEnqueueSVMMemcpy)},
      {"clEnqueueMemFillINTEL", address_of(pocl().clEnqueueSVMMemFill)},
      {"clCreateCommandQueueWithPropertiesKHR", address_of(pocl().clCreateCommandQueueWithProperties)},
      {"clCreateBufferMOCK", address_of(pocl().clCreateBuffer)},
      {"clEnqueueWriteBufferRectMOCK", address_of(pocl().clEnqueueWriteBufferRect)},
      {"clSetKernelArgMOCK", address_of(pocl().clSetKernelArg)},
  };
  const auto found = functions.find(name);
  return found == functions.end() ? nullptr : found->second;
}

}  // namespace

void patch_extensions(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddressForPlatform = get_extension_function;
  table.clSetKernelExecInfo = set_execution_info;
}

}  // namespace clsan::mock
