#include "shadow/source.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "report/reporter.h"
#include "shadow/dialect.h"

namespace clsan::shadow {
namespace {

std::nullptr_t unanalysed(const std::string& reason) {
  report::note({"A program's source is not analysed: " + reason + "."});
  return nullptr;
}

constexpr const char* kProbeFailed = "the driver did not build clsan's probe of its predefined macros";
constexpr const char* kDevicesDiffer = "its devices read source differently";

std::vector<Device> devices_of(const Program& program, std::span<const cl_device_id> devices) {
  if (devices.empty()) return program.context->devices;
  return {devices.begin(), devices.end()};
}

/// `analysis` itself if the driver defines none of the names that it took for undefined.
std::shared_ptr<compiler::Analysis> with_tested_macros(std::shared_ptr<compiler::Analysis> analysis,
                                                       const Program& program, std::span<const cl_device_id> devices) {
  const auto facts = analysis->wait().facts;
  if (!facts || std::ranges::none_of(facts->outside_macros, may_be_predefined)) return analysis;
  compiler::Request request = analysis->self_contained();
  compiler::Unit& unit = request.units.front();
  std::vector<std::string> names = facts->outside_macros;
  std::erase_if(names, [&](const std::string& name) {
    return !may_be_predefined(name) || unit.dialect.macros.contains(name) ||
           std::ranges::count(unit.dialect.absent, name) > 0;
  });
  std::optional<std::map<std::string, std::string>> agreed;
  for (const Device& device : devices_of(program, devices)) {
    auto macros = predefined_among(names, static_cast<cl_context>(program.context->handle), device, unit.options);
    if (!macros) return unanalysed(kProbeFailed);
    if (agreed && macros != agreed) return unanalysed(kDevicesDiffer);
    agreed = std::move(macros);
  }
  if (!agreed || agreed->empty()) return analysis;
  unit.dialect.macros.merge(*agreed);
  // The other branches may test further names.
  return with_tested_macros(std::make_shared<compiler::Analysis>(std::move(request)), program, devices);
}

}  // namespace

std::string source_of(cl_program program) { return query_text(driver().clGetProgramInfo, program, CL_PROGRAM_SOURCE); }

std::shared_ptr<compiler::Analysis> analyse_build(const Program& program, std::span<const cl_device_id> devices,
                                                  const char* options, std::map<std::string, std::string> headers) {
  if (program.origin == Program::Origin::binary && program.recalled) {
    return std::make_shared<compiler::Analysis>(*program.recalled);
  }
  if (program.origin == Program::Origin::binary) {
    return unanalysed(
        "it came as a binary that was not built under clsan. If the program caches binaries, empty that cache once");
  }
  if (program.origin == Program::Origin::link) return program.analysis();
  if (program.origin != Program::Origin::source) return unanalysed("it was not created from OpenCL C");

  compiler::Unit unit{.source = source_of(static_cast<cl_program>(program.handle)),
                      .options = options ? options : "",
                      .headers = std::move(headers)};
  std::error_code no_directory;
  unit.directory = std::filesystem::current_path(no_directory);
  const std::vector<Device> chosen = devices_of(program, devices);
  if (const char* variable = chosen[0].quirks.extra_options_variable) {
    if (const char* extra = std::getenv(variable)) unit.options += std::string{" "} + extra;
  }
  for (const Device& device : chosen) {
    const auto dialect = dialect_of(static_cast<cl_context>(program.context->handle), device, unit.options);
    if (!dialect) return unanalysed(kProbeFailed);
    if (&device != chosen.data() && *dialect != unit.dialect) return unanalysed(kDevicesDiffer);
    unit.dialect = *dialect;
  }
  return std::make_shared<compiler::Analysis>(compiler::Request{{std::move(unit)}});
}

void settle_macros(Program& program, std::span<const cl_device_id> devices) {
  const auto first = program.analysis();
  if (!first || program.origin != Program::Origin::source) return;
  if (auto last = with_tested_macros(first, program, devices); last != first) program.begin_build(std::move(last));
}

std::shared_ptr<compiler::Analysis> analyse_link(std::span<const std::shared_ptr<Program>> inputs) {
  compiler::Request request;
  for (const auto& input : inputs) {
    std::optional<compiler::Request> part = input ? input->recalled : std::nullopt;
    if (const auto analysis = input ? input->analysis() : nullptr) part = analysis->self_contained();
    if (!part) return unanalysed("it was linked from parts whose source is unknown");
    std::ranges::move(part->units, std::back_inserter(request.units));
  }
  return request.units.empty() ? nullptr : std::make_shared<compiler::Analysis>(std::move(request));
}

}  // namespace clsan::shadow
