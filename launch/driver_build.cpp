#include "launch/driver_build.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/cache.h"

namespace clsan::launch {
namespace {

using shadow::driver;
using shadow::Owned;

class Builder {
 public:
  Builder(cl_context context, const shadow::Device& device) : context_(context), device_(device) {}

  [[nodiscard]] Owned<cl_program> build(const compiler::Twin& twin) const {
    std::string key = device_.compiler_identity;
    for (const compiler::TwinUnit& unit : twin.units) key += '\0' + unit.options + '\0' + unit.source;
    const bool keeps_binary = !device_.quirks.binaries_cost_a_full_compilation;
    if (const auto binary = keeps_binary ? compiler::cache::load("binary", key) : std::nullopt) {
      if (auto program = from_binary(*binary, twin.units[0].options)) return program;
    }
    auto program = twin.units.size() == 1 ? from_source(twin.units[0]) : from_units(twin.units);
    if (const std::string binary = keeps_binary ? binary_of(program.get()) : ""; !binary.empty()) {
      compiler::cache::store("binary", key, binary);
    }
    return program;
  }

 private:
  void require(cl_int status, cl_program program) const {
    if (status == CL_SUCCESS) return;
    const std::string log =
        program ? shadow::query_text(driver().clGetProgramBuildInfo, program, device_.handle, CL_PROGRAM_BUILD_LOG)
                : "";
    throw BuildFailure{log.empty() ? fmt::format("error {}", status) : log};
  }

  [[nodiscard]] Owned<cl_program> create(const compiler::TwinUnit& unit) const {
    const char* text = unit.source.c_str();
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program{driver().clCreateProgramWithSource(context_, 1, &text, nullptr, &status)};
    require(status, nullptr);
    return program;
  }

  [[nodiscard]] Owned<cl_program> from_source(const compiler::TwinUnit& unit) const {
    auto program = create(unit);
    require(driver().clBuildProgram(program.get(), 1, &device_.handle, unit.options.c_str(), nullptr, nullptr),
            program.get());
    return program;
  }

  [[nodiscard]] Owned<cl_program> from_units(const std::vector<compiler::TwinUnit>& units) const {
    std::vector<Owned<cl_program>> owned;
    std::vector<cl_program> parts;
    for (const compiler::TwinUnit& unit : units) {
      cl_program part = parts.emplace_back(owned.emplace_back(create(unit)).get());
      require(driver().clCompileProgram(part, 1, &device_.handle, unit.options.c_str(), 0, nullptr, nullptr, nullptr,
                                        nullptr),
              part);
    }
    cl_int status = CL_SUCCESS;
    Owned<cl_program> program{driver().clLinkProgram(context_, 1, &device_.handle, nullptr,
                                                     static_cast<cl_uint>(parts.size()), parts.data(), nullptr, nullptr,
                                                     &status)};
    require(status, program.get());
    return program;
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

  [[nodiscard]] std::string binary_of(cl_program program) const {
    const auto devices = shadow::query_list<cl_device_id>(driver().clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    const auto sizes = shadow::query_list<size_t>(driver().clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    const auto ours = static_cast<size_t>(std::ranges::find(devices, device_.handle) - devices.begin());
    if (ours >= sizes.size()) return {};
    std::string binary(sizes[ours], '\0');
    std::vector<char*> places(sizes.size());
    places[ours] = binary.data();
    const cl_int status =
        driver().clGetProgramInfo(program, CL_PROGRAM_BINARIES, places.size() * sizeof(char*), places.data(), nullptr);
    return status == CL_SUCCESS ? binary : "";
  }

  cl_context context_;
  const shadow::Device& device_;
};

}  // namespace

Owned<cl_program> build_with_driver(const compiler::Twin& twin, cl_context context, const shadow::Device& device) {
  return Builder{context, device}.build(twin);
}

}  // namespace clsan::launch
