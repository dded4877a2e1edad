#include "launch/twin_build.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "compiler/location.h"
#include "compiler/twin_maker.h"
#include "config/paths.h"
#include "launch/driver_build.h"
#include "report/reporter.h"

namespace clsan::launch {
namespace {

using shadow::driver;

constexpr size_t kMostSpecialised = 3;  // Builds for particular group sizes. The next one suits all.
constexpr size_t kMostForOneKernel = 3;
// Work-items after which a faster twin is likely to repay its build.
constexpr std::int64_t kWorthABuildOnCpu = std::int64_t{1} << 20;
constexpr std::int64_t kWorthABuildOnGpu = std::int64_t{1} << 26;

struct Builds : shadow::Attachment {
  std::mutex mutex;
  std::vector<std::shared_ptr<const TwinBuild>> all;
};

std::string first_error(std::string_view log) {
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(error);
  return std::string{log.substr(0, std::min<size_t>(log.find('\n'), 300))};
}

void keep(const TwinBuild& build, std::string_view log) {
  if (report::options().keep_twins.empty()) return;
  const std::filesystem::path folder = compiler::first_directory() / config::expand_path(report::options().keep_twins);
  std::error_code unwritable;
  std::filesystem::create_directories(folder, unwritable);
  const auto write = [&](const std::string& ending, std::string_view text) {
    const auto path = folder / fmt::format("twin-{}-{}{}", getpid(), build.first_tag, ending);
    if (!(std::ofstream{path} << text << std::flush))
      report::note({"Twins cannot be kept in " + folder.string() + "."});
  };
  for (size_t unit = 0; unit < build.twin->units.size(); ++unit)
    write(fmt::format("-{}.cl", unit), build.twin->units[unit].source);
  if (!log.empty()) write(".log", log);
}

bool takes_nvidia_options(const shadow::Device& device) {
  const std::string extensions = shadow::query_text(driver().clGetDeviceInfo, device.handle, CL_DEVICE_EXTENSIONS);
  return extensions.find("cl_nv_compiler_options") != std::string::npos;
}

std::shared_ptr<TwinBuild> make(const compiler::TwinRequest& request, const shadow::Context& context,
                                const shadow::Device& device) {
  static constinit std::atomic<std::uint32_t> next_tag{1};
  auto build = std::make_shared<TwinBuild>();
  build->device = device.handle;
  build->largest_group = request.largest_group;
  build->only_kernel = request.only_kernel;
  build->is_for_gpu = request.is_for_gpu;
  build->is_deep = request.is_deep;
  compiler::Twin twin = compiler::make_twin(request);
  // Left alone, NVIDIA gives a deep twin so many registers that few threads run at once, and large groups not at all.
  if (request.is_deep && takes_nvidia_options(device)) {
    const auto [x, y, z] = request.largest_group;
    const bool is_for_small_groups = !request.only_kernel.empty() && x != 0 && x * y * z <= 512;
    for (compiler::TwinUnit& unit : twin.units)
      unit.options += is_for_small_groups ? " -cl-nv-maxrregcount=96" : " -cl-nv-maxrregcount=64";
  }
  build->twin = std::make_shared<const compiler::Twin>(std::move(twin));
  build->work = std::vector<std::atomic<std::int64_t>>(build->twin->kernels.size());
  build->first_tag = next_tag.fetch_add(static_cast<std::uint32_t>(build->twin->kernels.size()));
  build->failure = build->twin->failure;
  if (!build->failure.empty()) return build;
  try {
    build->program =
        context.workshop->hide(build_with_driver(*build->twin, context.workshop->context(), device).release());
    keep(*build, "");
  } catch (const BuildFailure& failure) {
    build->failure =
        fmt::format("the driver did not build it ({}); keep-twins saves the whole log", first_error(failure.what()));
    keep(*build, failure.what());
  }
  return build;
}

}  // namespace

const compiler::TwinKernel* TwinBuild::find(const std::string& kernel) const {
  const auto found = std::ranges::find(twin->kernels, kernel, &compiler::TwinKernel::name);
  return found == twin->kernels.end() ? nullptr : &*found;
}

bool TwinBuild::suits(const compiler::TwinKernel& kernel, cl_device_id on, const Geometry& geometry) const {
  if (on != device) return false;
  const bool has_registers_for_group = is_deep && !only_kernel.empty();
  return (!kernel.relies_on_group && !has_registers_for_group) ||
         (geometry.has_local && std::ranges::equal(geometry.local, largest_group, std::less_equal{}));
}

bool TwinBuild::is_outgrown(const compiler::TwinKernel& kernel, const Geometry& geometry) const {
  const bool proves_more =
      kernel.gains_from_group && geometry.has_local && !std::ranges::equal(geometry.local, largest_group);
  const bool runs_faster = kernel.is_short && is_for_gpu && !is_deep;
  if (!only_kernel.empty() || twin->has_state || (!proves_more && !runs_faster)) return false;
  const auto items = static_cast<std::int64_t>(std::min<size_t>(geometry.work_items(), kWorthABuildOnGpu));
  return work[&kernel - twin->kernels.data()].fetch_add(items, std::memory_order_relaxed) + items >=
         (is_for_gpu ? kWorthABuildOnGpu : kWorthABuildOnCpu);
}

std::shared_ptr<const TwinBuild> twin_build_for(const shadow::Kernel& kernel, const shadow::Device& device,
                                                const Geometry& geometry, bool is_deep) {
  shadow::Program& program = *kernel.program;
  std::unique_lock program_lock{program.mutex};
  if (!program.twins) program.twins = std::make_shared<Builds>();
  const auto builds = std::static_pointer_cast<Builds>(program.twins);
  program_lock.unlock();

  const std::lock_guard lock{builds->mutex};
  const std::string& name = kernel.signature->name;
  const auto builds_for = [&](const std::string& only_kernel) {
    std::vector<std::shared_ptr<const TwinBuild>> found = builds->all;
    std::erase_if(found, [&](const auto& build) {
      return build->device != device.handle || build->is_deep != is_deep || build->only_kernel != only_kernel;
    });
    return found;
  };
  const auto add = [&](const std::string& only_kernel, bool is_specialised) {
    const auto analysis = program.analysis(device.handle);
    if (!analysis) throw std::runtime_error{"clsan saw no build of it for this device"};
    compiler::TwinRequest request{analysis->self_contained(), {}, only_kernel, !device.is_cpu, is_deep,
                                  report::options().barriers, device.has_64_bit_atomics};
    const auto is_plausible = [&](size_t size) { return size <= device.max_group_size; };
    if (is_specialised && geometry.has_local && std::ranges::all_of(geometry.local, is_plausible)) {
      std::ranges::copy(geometry.local, request.largest_group.begin());
    }
    return builds->all.emplace_back(make(request, *program.context, device));
  };
  const auto twin_in = [&](const auto& build) { return build->program ? build->find(name) : nullptr; };
  const auto suits = [&](const auto& build) {
    return twin_in(build) && build->suits(*twin_in(build), device.handle, geometry);
  };

  const auto own = builds_for(name);
  if (const auto found = std::ranges::find_if(own, suits); found != own.end()) return *found;
  const auto common = builds_for("");
  const auto found = std::ranges::find_if(common, [&](const auto& build) { return !twin_in(build) || suits(build); });
  if (found == common.end()) return add("", common.size() < kMostSpecialised);
  const compiler::TwinKernel* twin = twin_in(*found);
  if (!twin || !(*found)->is_outgrown(*twin, geometry)) return *found;
  if (own.size() < kMostForOneKernel) {
    if (auto faster = add(name, true); suits(faster)) return faster;
  }
  (*found)->work[twin - (*found)->twin->kernels.data()] = INT64_MIN;
  return *found;
}

}  // namespace clsan::launch
