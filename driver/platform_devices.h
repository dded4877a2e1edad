#pragma once

#include "driver/dispatch.h"

namespace clsan {

/// In the driver's order. Empty if it does not list them.
inline std::vector<cl_device_id> platform_devices(cl_platform_id platform) {
  cl_uint count = 0;
  if (driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_device_id> devices(count);
  if (driver().clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS) return {};
  return devices;
}

}  // namespace clsan
