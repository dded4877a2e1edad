// Platforms and devices. They have no records, so most of these hooks only notice calls that fail or that the platform
// lacks.

#include "interceptors/hook.h"
#include "interceptors/install.h"
#include "programs/binary_caches.h"

namespace clsan::interceptors {
namespace {

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* size_ret) {
  const cl_int status = driver().clGetDeviceInfo(device, name, size, value, size_ret);
  if (name != CL_DRIVER_VERSION || status != CL_SUCCESS) return status;
  report::attempt([&] {
    const std::string mark = programs::driver_mark();
    if (mark.empty()) return;
    const std::string version = query_text(driver().clGetDeviceInfo, device, name) + mark;
    // Where the mark does not fit, the driver's own answer stands.
    std::ignore = Answer{size, value, size_ret}.with_bytes(version.c_str(), version.size() + 1);
  });
  return status;
}

}  // namespace

void install_devices(cl_icd_dispatch& table) {
  hook<CLSAN_ENTRY(clGetPlatformIDs)>(table);
  hook<CLSAN_ENTRY(clGetPlatformInfo)>(table);
  hook<CLSAN_ENTRY(clUnloadPlatformCompiler)>(table);
  hook<CLSAN_ENTRY(clGetDeviceIDs)>(table);
  hook<CLSAN_ENTRY(clGetDeviceInfo), get_device_info>(table);
  hook<CLSAN_ENTRY(clCreateSubDevices)>(table);
  hook<CLSAN_ENTRY(clRetainDevice)>(table);
  hook<CLSAN_ENTRY(clReleaseDevice)>(table);
  hook<CLSAN_ENTRY(clGetDeviceAndHostTimer)>(table);
  hook<CLSAN_ENTRY(clGetHostTimer)>(table);
}

}  // namespace clsan::interceptors
