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
  std::vector<Device> chosen{devices.begin(), devices.end()};
  if (chosen.empty()) chosen = program.context->devices;
  if (const char* variable = chosen[0].quirks.extra_options_variable) {
    if (const char* extra = std::getenv(variable)) unit.options += std::string{" "} + extra;
  }
  for (const Device& device : chosen) {
    const auto dialect = dialect_of(static_cast<cl_context>(program.context->handle), device, unit.options);
    if (!dialect) return unanalysed("the driver did not build clsan's probe of its predefined macros");
    if (&device != chosen.data() && *dialect != unit.dialect) return unanalysed("its devices read source differently");
    unit.dialect = *dialect;
  }
  return std::make_shared<compiler::Analysis>(compiler::Request{{std::move(unit)}});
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
