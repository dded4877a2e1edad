#include "checks/twins/build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "checks/twins/driver_build.h"
#include "checks/twins/lean.h"
#include "compiler/client/location.h"
#include "compiler/client/twin_maker.h"
#include "config/paths.h"
#include "driver/callback.h"
#include "report/reporter.h"

namespace clsan::twins {
namespace {

std::string first_error(std::string_view log) {
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(error);
  return std::string{log.substr(0, std::min<size_t>(log.find('\n'), 300))};
}

void keep(const TwinBuild& build, std::string_view log) {
  if (config::current().keep_twins.empty()) return;
  const std::filesystem::path folder = compiler::first_directory() / config::expand_path(config::current().keep_twins);
  std::error_code unwritable;
  std::filesystem::create_directories(folder, unwritable);
  const auto write = [&](const std::string& ending, std::string_view text) {
    const auto path = folder / fmt::format("twin-{}-{}{}", getpid(), build.first_tag, ending);
    if (!(std::ofstream{path} << text << std::flush))
      report::gap(report::Gap::twins_not_kept, {.values = {folder.string()}});
  };
  for (size_t unit = 0; unit < build.twin->units.size(); ++unit) {
    const compiler::TwinUnit& kept = build.twin->units[unit];
    write(fmt::format("-{}.{}", unit, kept.is_il ? "spv" : "cl"), kept.source);
  }
  if (!log.empty()) write(".log", log);
}

bool takes_nvidia_options(const Device& device) {
  const std::string extensions = query_text(driver().clGetDeviceInfo, device.handle, CL_DEVICE_EXTENSIONS);
  return extensions.find("cl_nv_compiler_options") != std::string::npos;
}

std::shared_ptr<TwinBuild> make(const compiler::TwinRequest& request, const std::string& only_kernel,
                                programs::Purpose purpose, bool may_hold_state, ContextResources& resources,
                                const Device& device) {
  static constinit std::atomic<std::uint32_t> next_tag{1};
  auto build = std::make_shared<TwinBuild>();
  build->device = device.handle;
  build->largest_group = request.largest_group;
  build->kernels = request.kernels;
  build->only_kernel = only_kernel;
  build->is_for_gpu = request.is_for_gpu;
  build->is_deep = request.is_deep();
  build->is_lean = request.is_lean();
  build->precedes_faster_twin = request.precedes_faster_twin;
  compiler::Twin twin = compiler::make_twin(request);
  // Left alone, NVIDIA gives a deep twin so many registers that few threads run at once, and large groups not at all.
  // A twin that holds state has no fall-back, so it too must fit the largest group.
  const bool follows_origins = request.asks_for(compiler::kNanPass) && !request.is_lean();
  if ((request.is_deep() || follows_origins || may_hold_state) && takes_nvidia_options(device)) {
    const auto [x, y, z] = request.largest_group;
    const bool is_for_small_groups = !only_kernel.empty() && x != 0 && x * y * z <= 512;
    for (compiler::TwinUnit& unit : twin.units)
      unit.options += is_for_small_groups ? " -cl-nv-maxrregcount=96" : " -cl-nv-maxrregcount=64";
  }
  build->twin = std::make_shared<const compiler::Twin>(std::move(twin));
  build->work = std::vector<std::atomic<std::int64_t>>(build->twin->kernels.size());
  build->first_tag = next_tag.fetch_add(static_cast<std::uint32_t>(build->twin->kernels.size()));
  build->failure = build->twin->failure;
  if (!build->failure.empty()) return build;
  try {
    build->program = resources.hide(build_with_driver(*build->twin, purpose, resources.context(), device).release());
    keep(*build, "");
  } catch (const BuildFailure& failure) {
    build->failure =
        fmt::format("the driver did not build it ({}); keep-twins saves the whole log", first_error(failure.what()));
    keep(*build, failure.what());
  }
  return build;
}

/// The program may have sized its buffers by what the driver told it of the original.
void compare_sub_groups(TwinBuild& build, const Originals& originals, const Device& device) {
  for (const auto& [name, original] : originals) {
    if (!original.signature->uses_sub_groups || original.sub_group_size == 0 || !build.find(name)) continue;
    Owned<cl_kernel> twin;
    if (Refusal refusal = build.create_kernel(*original.signature, twin)) {
      build.unfit[name] = std::move(*refusal);
    } else if (const size_t size = sub_group_size(twin.get(), original, device); size != original.sub_group_size) {
      build.unfit[name] = fmt::format("the driver gives the twin of {} sub-groups of {} work-items instead of {}", name,
                                      size, original.sub_group_size);
    }
  }
}

bool would_gain_from_own_build(const TwinBuild& build, const compiler::TwinKernelInfo& kernel,
                               const shadow::Geometry& geometry) {
  const bool proves_more =
      kernel.gains_from_group && geometry.has_local && !std::ranges::equal(geometry.local, build.largest_group);
  const bool runs_faster = build.precedes_faster_twin && (kernel.has_checks || (build.is_deep && kernel.shares));
  return build.only_kernel.empty() && !in_callback && (proves_more || runs_faster);
}

std::atomic<std::int64_t>& work_of(const TwinBuild& build, const compiler::TwinKernelInfo& kernel) {
  return build.work[&kernel - build.twin->kernels.data()];
}

}  // namespace

const compiler::TwinKernelInfo* TwinBuild::find(const std::string& kernel) const {
  const auto found = std::ranges::find(twin->kernels, kernel, &compiler::TwinKernelInfo::name);
  return !program || found == twin->kernels.end() || unfit.contains(kernel) ? nullptr : &*found;
}

std::string TwinBuild::why_not(const std::string& kernel) const {
  if (!program) return failure;
  const auto reason = unfit.find(kernel);
  return reason != unfit.end() ? reason->second : "the rewritten program lacks " + kernel;
}

Refusal TwinBuild::create_kernel(const shadow::Signature& signature, Owned<cl_kernel>& kernel) const {
  cl_int status = CL_SUCCESS;
  kernel.reset(driver().clCreateKernel(program.get(), signature.symbol.c_str(), &status));
  return kernel ? Refusal{} : fmt::format("the driver did not create it (error {})", status);
}

bool TwinBuild::suits(const compiler::TwinKernelInfo& kernel, cl_device_id on, const shadow::Geometry& geometry) const {
  if (on != device) return false;
  const bool has_registers_for_group = is_deep && !only_kernel.empty();
  return (!kernel.relies_on_group && !has_registers_for_group) ||
         (geometry.has_local && std::ranges::equal(geometry.local, largest_group, std::less_equal{}));
}

void TwinBuild::count_work(const compiler::TwinKernelInfo& kernel, const shadow::Geometry& geometry) const {
  if (!would_gain_from_own_build(*this, kernel, geometry)) return;
  // On a GPU even the smallest launch takes about as long as this many work-items. The upper limit keeps the sum from
  // overflowing.
  const size_t least = is_for_gpu ? size_t{1} << 21 : 0;
  const auto items = static_cast<std::int64_t>(std::clamp<size_t>(geometry.work_items(), least, INT32_MAX));
  work_of(*this, kernel).fetch_add(items, std::memory_order_relaxed);
}

bool TwinBuild::should_specialise(const compiler::TwinKernelInfo& kernel, const shadow::Geometry& geometry,
                                  std::int64_t enough) const {
  return would_gain_from_own_build(*this, kernel, geometry) &&
         work_of(*this, kernel).load(std::memory_order_relaxed) >= enough;
}

void TwinBuild::never_specialise(const compiler::TwinKernelInfo& kernel) const { work_of(*this, kernel) = INT64_MIN; }

std::shared_ptr<const TwinBuild> build_twin(compiler::TwinRequest request, const std::string& only_kernel,
                                            programs::Purpose purpose, const Originals& originals,
                                            ContextResources& resources, const Device& device) {
  const auto has_state = [](const auto& kernel) { return kernel.second.signature->has_state; };
  const bool may_hold_state = only_kernel.empty() && std::ranges::any_of(originals, has_state);
  request.sub_group_sizes = sub_group_sizes_to_require(originals, device);
  auto build = make(request, only_kernel, purpose, may_hold_state, resources, device);
  // A twin may need too many registers for the size, and then serves at least the kernels that do not depend on it.
  if (!build->program && build->twin->failure.empty() && !request.sub_group_sizes.empty()) {
    request.sub_group_sizes.clear();
    build = make(request, only_kernel, purpose, may_hold_state, resources, device);
  }
  compare_sub_groups(*build, originals, device);
  return build;
}

}  // namespace clsan::twins
