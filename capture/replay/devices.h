#pragma once

#include <CL/cl.h>

#include <string>

#include "capture/format/capture.h"

namespace clsan::capture {

struct NoSuchDevice : Error {
  using Error::Error;
};

struct DeviceChoice {
  enum class Captured : std::uint8_t { preferred, required, avoided };

  /// Part of the name of a device or its platform, in any case. Empty for any.
  std::string name;
  Captured captured = Captured::preferred;  ///< What to do about the device that the capture was made on.
};

struct ChosenDevice {
  cl_device_id handle;
  DeviceIdentity identity;
};

/// Throws NoSuchDevice, listing those that there are.
ChosenDevice choose_device(const DeviceChoice& choice, const DeviceIdentity& captured);

}  // namespace clsan::capture
