#include "checks/twins/originals.h"

#include <algorithm>
#include <vector>

namespace clsan::twins {
namespace {

/// On a GPU a kernel can also depend on the size without a built-in, by relying on a sub-group's lockstep.
bool keeps_every_sub_group_size(const Device& device) {
  return !device.is_cpu && !device.requirable_sub_group_sizes.empty();
}

std::vector<Owned<cl_kernel>> kernels_in(cl_program program) {
  cl_uint count = 0;
  if (driver().clCreateKernelsInProgram(program, 0, nullptr, &count) != CL_SUCCESS) return {};
  std::vector<cl_kernel> handles(count);
  if (driver().clCreateKernelsInProgram(program, count, handles.data(), nullptr) != CL_SUCCESS) return {};
  return {handles.begin(), handles.end()};
}

/// Half of it has room for any GPU's sub-group, and it is no more than a twin is likely to take.
size_t typical_group(const OriginalKernel& original) { return std::min<size_t>(original.largest_group, 128); }

size_t sub_group_size_in(size_t group, cl_kernel kernel, const Device& device) {
  using SubGroups = Device::SubGroups;
  if (device.sub_groups == SubGroups::none) return 0;
  const auto ask =
      device.sub_groups == SubGroups::core ? driver().clGetKernelSubGroupInfo : driver().clGetKernelSubGroupInfoKHR;
  return query<size_t>(ask, kernel, device.handle, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, &group);
}

}  // namespace

bool must_match_originals(const compiler::Facts& facts, const Device& device) {
  const auto is_tied = [](const compiler::KernelFacts& kernel) { return kernel.has_state || kernel.uses_sub_groups; };
  return keeps_every_sub_group_size(device) || std::ranges::any_of(facts.kernels, is_tied);
}

Originals describe_originals(shadow::Program& program, const Device& device) {
  Originals originals;
  for (const auto& kernel : kernels_in(static_cast<cl_program>(program.handle))) {
    OriginalKernel original{.signature = program.signature_of(kernel.get()),
                            .largest_group = query<size_t>(driver().clGetKernelWorkGroupInfo, kernel.get(),
                                                           device.handle, CL_KERNEL_WORK_GROUP_SIZE)};
    original.sub_group_size = sub_group_size(kernel.get(), original, device);
    original.has_fixed_sub_group_size =
        sub_group_size_in(typical_group(original) / 2, kernel.get(), device) == original.sub_group_size;
    originals[original.signature->name] = original;
  }
  return originals;
}

std::map<std::string, std::uint32_t> sub_group_sizes_to_require(const Originals& originals, const Device& device) {
  std::map<std::string, std::uint32_t> sizes;
  for (const auto& [name, original] : originals) {
    if (!original.signature->uses_sub_groups && !keeps_every_sub_group_size(device)) continue;
    if (!original.has_fixed_sub_group_size) continue;
    if (std::ranges::count(device.requirable_sub_group_sizes, original.sub_group_size) == 0) continue;
    sizes[name] = static_cast<std::uint32_t>(original.sub_group_size);
  }
  return sizes;
}

size_t sub_group_size(cl_kernel kernel, const OriginalKernel& original, const Device& device) {
  return sub_group_size_in(typical_group(original), kernel, device);
}

}  // namespace clsan::twins
