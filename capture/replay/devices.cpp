#include "capture/replay/devices.h"

#include <fmt/format.h>

#include <algorithm>

#include "capture/format/opencl.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

std::vector<ChosenDevice> all_devices() {
  constexpr cl_uint kMost = 256;
  std::array<cl_platform_id, kMost> platforms{};
  std::vector<ChosenDevice> all;
  clGetPlatformIDs(kMost, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<cl_device_id, kMost> devices{};
    if (platform) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, kMost, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      if (device) all.push_back({device, identity_of(device, clGetDeviceInfo, clGetPlatformInfo)});
    }
  }
  return all;
}

bool has_name(const ChosenDevice& device, const std::string& part) {
  // Only its version says that the Portable Computing Language is PoCL.
  auto* platform = query<cl_platform_id>(clGetDeviceInfo, device.handle, CL_DEVICE_PLATFORM);
  const std::string names = fmt::format("{}\n{}\n{}", device.identity.name, device.identity.platform,
                                        query_text(clGetPlatformInfo, platform, CL_PLATFORM_VERSION));
  return lower_case(names).find(lower_case(part)) != std::string::npos;
}

[[noreturn]] void lack_device(const std::string& wanted, const std::vector<ChosenDevice>& all) {
  if (all.empty()) throw NoSuchDevice("there is no OpenCL device; 'clsan doctor' may say why");
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const ChosenDevice& device : all)
    names.push_back(fmt::format("{} of {}", quote(device.identity.name), quote(device.identity.platform)));
  throw NoSuchDevice(fmt::format("no device matches {}; the devices are {}", quote(wanted), fmt::join(names, ", ")));
}

}  // namespace

ChosenDevice choose_device(const DeviceChoice& choice, const DeviceIdentity& captured) {
  using enum DeviceChoice::Captured;
  const std::vector<ChosenDevice> all = all_devices();
  std::vector<ChosenDevice> fitting = all;
  std::erase_if(fitting, [&](const ChosenDevice& device) {
    return !has_name(device, choice.name) || (choice.captured == required && device.identity.name != captured.name);
  });
  if (fitting.empty()) lack_device(choice.captured == required ? captured.name : choice.name, all);
  // PoCL's devices have the processor's vendor in their names, so "intel" is likelier to mean Intel's own platform.
  const auto rank = [&](const ChosenDevice& device) {
    const DeviceIdentity& it = device.identity;
    const bool names_platform = lower_case(it.platform).find(lower_case(choice.name)) != std::string::npos;
    const int likeness = (it == captured) + (it.name == captured.name) + (it.platform == captured.platform);
    return choice.captured == avoided ? std::pair<int, int>{it != captured, names_platform}
                                      : std::pair<int, int>{names_platform, likeness};
  };
  return std::ranges::max(fitting, {}, rank);
}

}  // namespace clsan::capture
