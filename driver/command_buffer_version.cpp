#include "driver/command_buffer_version.h"

#include <algorithm>
#include <string_view>

#include "driver/dispatch.h"
#include "driver/platform_devices.h"

namespace clsan {
namespace {

constexpr cl_version provisional(cl_version patch) { return CL_MAKE_VERSION(0, 9, patch); }

std::optional<cl_version> version_among(const std::vector<cl_name_version>& extensions, std::string_view name) {
  const auto found = std::ranges::find_if(extensions, [&](const cl_name_version& each) { return each.name == name; });
  return found == extensions.end() ? std::nullopt : std::optional{found->version};
}

std::optional<CommandBufferVersion> interpret(cl_version base, cl_version updates) {
  // Intel's CPU runtime reports 1.0.0, which does not exist. With updates of this version it behaves as 0.9.8 does.
  if (base == CL_MAKE_VERSION(1, 0, 0) && updates == provisional(3)) base = provisional(8);
  if (base < provisional(0) || base > provisional(8)) return std::nullopt;
  return CommandBufferVersion{.commands_take_properties = base >= provisional(5),
                              .queues_may_differ = base >= provisional(7),
                              .has_pending_state = base < provisional(8),
                              .updates_take_arrays = updates >= provisional(2) && updates <= provisional(5)};
}

}  // namespace

std::optional<CommandBufferVersion> command_buffer_version(cl_platform_id platform) {
  std::optional<CommandBufferVersion> common;
  for (cl_device_id device : platform_devices(platform)) {
    const auto extensions =
        query_list<cl_name_version>(driver().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    const auto base = version_among(extensions, "cl_khr_command_buffer");
    if (!base) continue;
    auto own = interpret(*base, version_among(extensions, "cl_khr_command_buffer_mutable_dispatch").value_or(0));
    if (!own) return std::nullopt;
    // Only some of the devices may take updates.
    if (common) common->updates_take_arrays = own->updates_take_arrays |= common->updates_take_arrays;
    if (common && common != own) return std::nullopt;
    common = own;
  }
  return common;
}

}  // namespace clsan
