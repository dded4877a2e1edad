#include "checks/twins/driver_build.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/client/cache.h"
#include "driver/binary.h"
#include "programs/background_build.h"
#include "programs/build_turn.h"

namespace clsan::twins {
namespace {

/// A builder's machine code comes through the driver's own cache. If that is off, each load repeats half of the build.
/// One slow load proves nothing, since a load also waits for the kernels that have been enqueued.
void note_load(bool was_quick) {
  constexpr int kEnoughSlowLoads = 4;
  static constinit std::atomic<bool> has_cache{false};
  static constinit std::atomic<int> slow_loads{0};
  if (was_quick) has_cache = true;
  if (!has_cache && ++slow_loads == kEnoughSlowLoads) programs::dismiss_builders();
}

class DriverBuild {
 public:
  DriverBuild(cl_context context, const Device& device) : context_(context), device_(device) {}

  [[nodiscard]] Owned<cl_program> build(const compiler::Twin& twin, programs::Purpose purpose) const {
    std::string key = device_.compiler_identity;
    for (const compiler::TwinUnit& unit : twin.units) key += '\0' + unit.options + '\0' + unit.source;
    for (const compiler::Link& link : twin.links) key += fmt::format("\n{} {}", link.first_unit, link.unit_count);
    // A driver may apply a link's options, such as that for denormals, without putting them into the binary.
    const bool keeps_binary = !device_.quirks.binaries_cost_a_full_compilation &&
                              std::ranges::all_of(twin.links, &std::string::empty, &compiler::Link::options);
    const programs::BuildTurn turn{key};
    if (const auto binary = keeps_binary ? compiler::cache::load("binary", key) : std::nullopt) {
      if (auto program = from_binary(*binary, twin.units[0].options)) return program;
    }
    const bool is_one_unit = twin.units.size() == 1 && twin.links.empty();
    auto program = is_one_unit ? from_builder(twin.units[0], purpose, key, turn) : nullptr;
    if (program) return program;
    const programs::BuildInPlace in_place;
    program = is_one_unit ? from_source(twin.units[0]) : from_units(twin);
    if (const std::string binary = keeps_binary ? binary_of(program.get(), device_.handle) : ""; !binary.empty()) {
      compiler::cache::store("binary", key, binary);
    }
    return program;
  }

 private:
  void require(cl_int status, cl_program program) const {
    if (status == CL_SUCCESS) return;
    const std::string log =
        program ? query_text(driver().clGetProgramBuildInfo, program, device_.handle, CL_PROGRAM_BUILD_LOG) : "";
    throw BuildFailure{log.empty() ? fmt::format("error {}", status) : log};
  }

  [[nodiscard]] Owned<cl_program> create(const compiler::TwinUnit& unit) const {
    const char* text = unit.source.c_str();
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program{unit.is_il ? il_creator()(context_, text, unit.source.size(), &status)
                                         : driver().clCreateProgramWithSource(context_, 1, &text, nullptr, &status)};
    require(status, nullptr);
    return program;
  }

  /// A platform before OpenCL 2.1 has only the extension's function.
  [[nodiscard]] clCreateProgramWithILKHR_fn il_creator() const {
    auto* platform = query<cl_platform_id>(driver().clGetDeviceInfo, device_.handle, CL_DEVICE_PLATFORM);
    void* extension = driver().clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR");
    return extension ? reinterpret_cast<clCreateProgramWithILKHR_fn>(extension) : driver().clCreateProgramWithIL;
  }

  [[nodiscard]] Owned<cl_program> from_source(const compiler::TwinUnit& unit) const {
    auto program = create(unit);
    require(driver().clBuildProgram(program.get(), 1, &device_.handle, unit.options.c_str(), nullptr, nullptr),
            program.get());
    return program;
  }

  /// Null if it has to be built in this process.
  [[nodiscard]] Owned<cl_program> from_builder(const compiler::TwinUnit& unit, programs::Purpose purpose,
                                               const std::string& key, const programs::BuildTurn& turn) const {
    const auto built =
        unit.is_il ? std::nullopt : programs::ask_builder(device_, {unit.source, unit.options}, purpose, &turn);
    if (!built) return nullptr;
    compiler::cache::store("binary", key, built->binary);
    const auto before = programs::time_worked_by_thread();
    auto program = from_binary(built->binary, unit.options);
    const std::chrono::duration<double> taken = programs::time_worked_by_thread() - before;
    note_load(program && taken.count() < built->seconds / 5);
    return program;
  }

  [[nodiscard]] Owned<cl_program> compile(const compiler::TwinUnit& unit) const {
    auto program = create(unit);
    require(driver().clCompileProgram(program.get(), 1, &device_.handle, unit.options.c_str(), 0, nullptr, nullptr,
                                      nullptr, nullptr),
            program.get());
    return program;
  }

  /// Replaces the link's inputs in `parts` by its result, which takes the place of the first.
  void link(const compiler::Link& step, std::vector<Owned<cl_program>>& parts) const {
    std::vector<Owned<cl_program>> owned;
    std::vector<cl_program> inputs;
    for (size_t unit = step.first_unit; unit < step.first_unit + step.unit_count; ++unit) {
      if (parts.at(unit)) inputs.push_back(owned.emplace_back(std::move(parts[unit])).get());
    }
    cl_int status = CL_SUCCESS;
    Owned<cl_program>& result = parts.at(step.first_unit);
    result.reset(driver().clLinkProgram(context_, 1, &device_.handle,
                                        step.options.empty() ? nullptr : step.options.c_str(),
                                        static_cast<cl_uint>(inputs.size()), inputs.data(), nullptr, nullptr, &status));
    require(status, result.get());
  }

  [[nodiscard]] bool is_executable(cl_program program) const {
    return query<cl_program_binary_type>(driver().clGetProgramBuildInfo, program, device_.handle,
                                         CL_PROGRAM_BINARY_TYPE) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  }

  /// Links as the program did, since a link's options may change the arithmetic of some parts and not of others.
  [[nodiscard]] Owned<cl_program> from_units(const compiler::Twin& twin) const {
    std::vector<Owned<cl_program>> parts;
    parts.reserve(twin.units.size());
    for (const compiler::TwinUnit& unit : twin.units) parts.push_back(compile(unit));
    for (const compiler::Link& step : twin.links) link(step, parts);
    // The program may have loaded a library as a binary and built that. Older cache entries have no links at all.
    if (!is_executable(parts.at(0).get())) link({0, static_cast<std::uint32_t>(parts.size())}, parts);
    return std::move(parts[0]);
  }

  [[nodiscard]] Owned<cl_program> from_binary(const std::string& binary, const std::string& options) const {
    const size_t size = binary.size();
    const auto* bytes = reinterpret_cast<const unsigned char*>(binary.data());
    Owned<cl_program> program{
        driver().clCreateProgramWithBinary(context_, 1, &device_.handle, &size, &bytes, nullptr, nullptr)};
    if (program &&
        driver().clBuildProgram(program.get(), 1, &device_.handle, options.c_str(), nullptr, nullptr) != CL_SUCCESS) {
      program.reset();
    }
    return program;
  }

  cl_context context_;
  const Device& device_;
};

}  // namespace

Owned<cl_program> build_with_driver(const compiler::Twin& twin, programs::Purpose purpose, cl_context context,
                                    const Device& device) {
  const programs::DriverBuildScope scope;
  return DriverBuild{context, device}.build(twin, purpose);
}

}  // namespace clsan::twins
