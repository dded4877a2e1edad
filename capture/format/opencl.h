#pragma once

#include "capture/format/capture.h"
#include "driver/dispatch.h"

namespace clsan::capture {

/// It takes the two functions, as the layer calls the driver's and a program the loader's.
inline DeviceIdentity identity_of(cl_device_id device, auto get_device_info, auto get_platform_info) {
  auto* platform = query<cl_platform_id>(get_device_info, device, CL_DEVICE_PLATFORM);
  return {query_text(get_device_info, device, CL_DEVICE_NAME),
          query_text(get_platform_info, platform, CL_PLATFORM_NAME),
          query_text(get_device_info, device, CL_DRIVER_VERSION)};
}

inline Access access_in(cl_mem_flags flags) {
  if (flags & CL_MEM_READ_ONLY) return Access::read_only;
  return flags & CL_MEM_WRITE_ONLY ? Access::write_only : Access::read_write;
}

inline cl_mem_flags flags_for(Access access) {
  if (access == Access::read_only) return CL_MEM_READ_ONLY;
  return access == Access::write_only ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE;
}

}  // namespace clsan::capture
