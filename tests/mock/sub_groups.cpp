// Intel's compiler for GPUs chooses each kernel's sub-group size, and a smaller one for a kernel that needs many
// registers. Here a long source stands for that. Of the built-ins there is only get_max_sub_group_size.

#include <array>
#include <string_view>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

constexpr std::array<size_t, 3> kSizes{8, 16, 32};
constexpr size_t kLongSource = 2000;

cl_icd_dispatch next;

std::string source_of(cl_program program) { return ask_text(pocl().clGetProgramInfo, program, CL_PROGRAM_SOURCE); }

size_t size_for(cl_program program) {
  constexpr std::string_view kAttribute = "intel_reqd_sub_group_size(";
  const std::string source = source_of(program);
  const size_t required = source.find(kAttribute);
  if (required != std::string::npos && settings().sub_group_size == "as-required") {
    return std::stoul(source.substr(required + kAttribute.size()));
  }
  return source.size() > kLongSource ? kSizes.front() : kSizes.back();
}

cl_int build_program(cl_program program, cl_uint device_count, const cl_device_id* devices, const char* options,
                     void (*notify)(cl_program, void*), void* data) {
  // PoCL's header declares the built-in if the extension's macro is defined, so a source gets the one or the other.
  const bool asks = source_of(program).find("get_max_sub_group_size") != std::string::npos;
  const std::string all =
      std::string(options ? options : "") +
      (asks ? " -Dget_max_sub_group_size()=" + std::to_string(size_for(program)) : " -Dcl_intel_subgroups=1");
  return next.clBuildProgram(program, device_count, devices, all.c_str(), notify, data);
}

cl_int get_device_info(cl_device_id device, cl_device_info name, size_t capacity, void* value, size_t* size) {
  const Reply reply{capacity, value, size};
  switch (name) {
    case CL_DEVICE_EXTENSIONS:
      return reply.text(ask_text(next.clGetDeviceInfo, device, name) +
                        " cl_intel_subgroups cl_intel_required_subgroup_size");
    case CL_DEVICE_MAX_NUM_SUB_GROUPS:
      return reply.with<cl_uint>(64);
    case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
      return reply.with(kSizes);
    default:
      return next.clGetDeviceInfo(device, name, capacity, value, size);
  }
}

cl_int get_sub_group_info(cl_kernel kernel, cl_device_id /*device*/, cl_kernel_sub_group_info name,
                          size_t /*input_size*/, const void* /*input*/, size_t capacity, void* value, size_t* size) {
  if (name != CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE) return CL_INVALID_VALUE;
  cl_program program = nullptr;
  pocl().clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof program, &program, nullptr);
  return Reply{capacity, value, size}.with(size_for(program));
}

}  // namespace

void patch_sub_groups(cl_icd_dispatch& table) {
  if (settings().sub_group_size.empty()) return;
  next = table;
  table.clBuildProgram = build_program;
  table.clGetDeviceInfo = get_device_info;
  table.clGetKernelSubGroupInfo = get_sub_group_info;
}

}  // namespace clsan::mock
