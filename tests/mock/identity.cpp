// What the platform and the device say about themselves.

#include <string_view>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

constexpr cl_uint kNvidiaVendorId = 0x10de;
constexpr cl_uint kGenericVendorId = 0x1234;

const char* vendor() { return settings().nvidia ? "NVIDIA Corporation" : "Generic"; }
const char* vendor_extensions() { return settings().nvidia ? " cl_nv_create_buffer" : ""; }

std::string extensions_of(cl_device_id device) {
  std::string names = ask_text(pocl().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + vendor_extensions();
  if (settings().has_64_bit_atomics) return names;
  for (const std::string_view lacking : {"cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"}) {
    if (const size_t at = names.find(lacking); at != std::string::npos) names.erase(at, lacking.size());
  }
  return names;
}

cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value, size_t* size) {
  const Reply reply{capacity, value, size};
  switch (name) {
    case CL_PLATFORM_NAME:
      return reply.text(settings().nvidia ? "NVIDIA CUDA (mock)" : "Generic GPU (mock)");
    case CL_PLATFORM_VENDOR:
      return reply.text(vendor());
    case CL_PLATFORM_VERSION:
      return reply.text(settings().is_opencl_1_2 ? "OpenCL 1.2 mock" : "OpenCL 3.0 mock");
    case CL_PLATFORM_EXTENSIONS:
      return reply.text(std::string("cl_khr_icd") + vendor_extensions());
    default:
      return pocl().clGetPlatformInfo(platform, name, capacity, value, size);
  }
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity, void* value, size_t* size) {
  const Reply reply{capacity, value, size};
  switch (name) {
    case CL_DEVICE_TYPE:
      return reply.with<cl_device_type>(CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_NAME:
      return reply.text("Mock GPU" + settings().name_suffix);
    case CL_DEVICE_VENDOR:
      return reply.text(vendor());
    case CL_DEVICE_VENDOR_ID:
      return reply.with<cl_uint>(settings().nvidia ? kNvidiaVendorId : kGenericVendorId);
    case CL_DEVICE_EXTENSIONS:
      return reply.text(extensions_of(device));
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      if (!settings().has_later_command_buffers) return pocl().clGetDeviceInfo(device, name, capacity, value, size);
      return reply.with(cl_name_version{CL_MAKE_VERSION(2, 0, 0), "cl_khr_command_buffer"});
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN:
      return reply.with<cl_uint>(kBaseAlignment * 8);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.with<cl_device_exec_capabilities>(CL_EXEC_KERNEL);
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
      return reply.with<cl_bool>(CL_FALSE);
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.with<cl_device_svm_capabilities>(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    default:
      return pocl().clGetDeviceInfo(device, name, capacity, value, size);
  }
}

bool includes_gpu(cl_device_type type) { return (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT)) != 0; }

cl_int get_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                   cl_uint* count) {
  if (includes_gpu(type)) return pocl().clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, capacity, devices, count);
  if (count) *count = 0;
  return CL_DEVICE_NOT_FOUND;
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    void (*notify)(const char*, const void*, size_t, void*), void* data,
                                    cl_int* status) {
  if (!includes_gpu(type)) return refuse(status, CL_DEVICE_NOT_FOUND);
  return pocl().clCreateContextFromType(properties, CL_DEVICE_TYPE_CPU, notify, data, status);
}

}  // namespace

void patch_identity(cl_icd_dispatch& table) {
  table.clGetPlatformInfo = get_platform_info;
  table.clGetDeviceInfo = get_device_info;
  table.clGetDeviceIDs = get_devices;
  table.clCreateContextFromType = create_context_from_type;
  if (settings().is_opencl_1_2) table.clCreateCommandQueueWithProperties = nullptr;
  table.clEnqueueNativeKernel = [](auto...) -> cl_int { return CL_INVALID_OPERATION; };
}

}  // namespace clsan::mock
