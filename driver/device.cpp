#include "driver/device.h"

#include <algorithm>
#include <sstream>

#include "driver/dispatch.h"

namespace clsan {
namespace {

using Release = std::pair<int, int>;

/// From `first` up to, but not including, `end`. False if the driver's version has another form.
bool has_driver_between(cl_device_id device, Release first, Release end) {
  std::istringstream text{query_text(driver().clGetDeviceInfo, device, CL_DRIVER_VERSION)};
  Release version;
  char dot = 0;
  return text >> version.first >> dot >> version.second && first <= version && version < end;
}

Quirks quirks_of(cl_platform_id platform, cl_device_id device) {
  const std::string name = query_text(driver().clGetPlatformInfo, platform, CL_PLATFORM_NAME);
  if (name.starts_with("NVIDIA"))
    return {.has_host_located_buffers = true,
            .pageable_reads_can_deadlock = true,
            .submits_at_once = true,
            .argument_info_needs_option = true,
            .argument_info_can_break_builds = true,
            .understates_group_size = true,
            .builds_one_program_at_a_time = true,
            .compiles_far_faster_than_it_builds = true,
            .user_events_hold_up_others = true};
  if (name.starts_with("Portable Computing Language")) {
    const bool is_5_or_6 = has_driver_between(device, {5, 0}, {7, 0});
    return {.link_needs_argument_info_option = true,
            .argument_info_needs_option = true,
            .argument_info_without_any_options = true,
            .extra_options_variables = {"POCL_EXTRA_BUILD_FLAGS"},
            .build_drops_other_devices = true,
            .binaries_cost_a_full_compilation = true,
            .ignores_sub_buffer_offsets = true,
            .barriers_need_own_blocks = is_5_or_6,
            .must_inline_id_queries = is_5_or_6};
  }
  if (name.starts_with("AMD Accelerated Parallel Processing")) {
    return {.extra_options_variables = {"AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"},
            .build_drops_other_devices = true,
            .library_that_aborts = "libhsa-runtime"};
  }
  if (name == "Intel(R) OpenCL") return {.blocking_free_ignores_indirect_access = true};
  // Mesa 25.0 is the last release known to be wrong, and 26.2 the first known to be right.
  if (name == "rusticl") {
    return {.images_start_at_parent =
                has_driver_between(device, {0, 0}, {26, 2}) &&
                query<cl_bool>(driver().clGetDeviceInfo, device, CL_DEVICE_IMAGE_SUPPORT) != CL_FALSE};
  }
  return {};
}

bool has_extension(cl_device_id device, const std::string& name) {
  const std::string all = ' ' + query_text(driver().clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS) + ' ';
  return all.find(' ' + name + ' ') != std::string::npos;
}

Device::SubGroups sub_groups_of(cl_device_id device) {
  if (query<cl_uint>(driver().clGetDeviceInfo, device, CL_DEVICE_MAX_NUM_SUB_GROUPS) > 0)
    return Device::SubGroups::core;
  const bool extended = has_extension(device, "cl_khr_subgroups") || has_extension(device, "cl_intel_subgroups");
  return extended ? Device::SubGroups::extension : Device::SubGroups::none;
}

cl_uint lockstep_width_of(const Device& device) {
  constexpr cl_uint kNvidia = 0x10DE;
  constexpr cl_uint kNvidiaWarp = 32;
  const auto info = driver().clGetDeviceInfo;
  if (device.is_cpu) return 1;
  if (query<cl_uint>(info, device.handle, CL_DEVICE_VENDOR_ID) == kNvidia) return kNvidiaWarp;
  if (has_extension(device.handle, "cl_amd_device_attribute_query"))
    return query<cl_uint>(info, device.handle, CL_DEVICE_WAVEFRONT_WIDTH_AMD);
  // Intel's compiler chooses a width for each kernel, so only a device with a single one tells.
  return device.requirable_sub_group_sizes.size() == 1 ? device.requirable_sub_group_sizes[0] : 0;
}

}  // namespace

Device::Device(cl_device_id device) : handle(device) {
  const auto info = driver().clGetDeviceInfo;
  platform = query<cl_platform_id>(info, device, CL_DEVICE_PLATFORM);
  name = query_text(info, device, CL_DEVICE_NAME);
  compiler_identity = name + '\n' + query_text(driver().clGetPlatformInfo, platform, CL_PLATFORM_NAME) + '\n' +
                      query_text(info, device, CL_DEVICE_VERSION) + '\n' + query_text(info, device, CL_DRIVER_VERSION);
  is_cpu = (query<cl_device_type>(info, device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  has_64_bit_atomics =
      query_text(info, device, CL_DEVICE_EXTENSIONS).find("cl_khr_int64_base_atomics") != std::string::npos;
  runs_native_kernels =
      (query<cl_bitfield>(info, device, CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL) != 0;
  shares_all_memory =
      (query<cl_bitfield>(info, device, CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  base_alignment = std::max(query<cl_uint>(info, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1U);
  max_allocation = query<cl_ulong>(info, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  local_memory = query<cl_ulong>(info, device, CL_DEVICE_LOCAL_MEM_SIZE);
  max_group_size = query<size_t>(info, device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  const auto item_sizes = query_list<size_t>(info, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
  std::copy_n(item_sizes.begin(), std::min(item_sizes.size(), max_item_sizes.size()), max_item_sizes.begin());
  sub_groups = sub_groups_of(device);
  if (has_extension(device, "cl_intel_required_subgroup_size")) {
    requirable_sub_group_sizes = query_list<size_t>(info, device, CL_DEVICE_SUB_GROUP_SIZES_INTEL);
  }
  lockstep_width = lockstep_width_of(*this);
  quirks = quirks_of(platform, device);
}

std::vector<cl_platform_id> all_platforms() {
  cl_uint count = 0;
  if (driver().clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_platform_id> platforms(count);
  if (count == 0 || driver().clGetPlatformIDs(count, platforms.data(), nullptr) != CL_SUCCESS) return {};
  return platforms;
}

}  // namespace clsan
