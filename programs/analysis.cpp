#include "programs/analysis.h"

#include <algorithm>
#include <filesystem>

#include "programs/binary_caches.h"
#include "programs/driver_macros.h"
#include "programs/macro_probe.h"
#include "report/reporter.h"

namespace clsan::programs {
namespace {

using compiler::Analysis;
using compiler::Request;

std::nullptr_t unanalysed(const std::string& reason) {
  report::gap(report::Gap::source_not_analysed, {.values = {reason}});
  return nullptr;
}

constexpr const char* kProbeFailed = "the driver did not build clsan's probe of its predefined macros";

cl_context context_of(const shadow::Program& program) { return static_cast<cl_context>(program.context->handle); }

std::vector<Device> devices_of(const shadow::Context& context, std::span<const cl_device_id> devices) {
  std::vector<Device> chosen = context.devices;
  std::erase_if(chosen, [&](const Device& device) { return std::ranges::count(devices, device.handle) == 0; });
  // The call may also name sub-devices that the context does not list.
  return chosen.empty() ? context.devices : chosen;
}

std::shared_ptr<Analysis> analysis_among(const shadow::Analyses& others, const Request& request) {
  for (const auto& [device, analysis] : others) {
    if (analysis && analysis->request() == request) return analysis;
  }
  return nullptr;
}

void add(shadow::Analyses& analyses, cl_device_id device, std::optional<Request> request,
         const std::string& why_there_is_none) {
  auto analysis = request ? analysis_among(analyses, *request) : unanalysed(why_there_is_none);
  analyses[device] = request && !analysis ? std::make_shared<Analysis>(std::move(*request)) : analysis;
}

std::string source_of(const shadow::Program& program, const Device& device) {
  if (!program.source_past_null_bytes.empty() && reads_past_null_bytes(context_of(program), device)) {
    return program.source_past_null_bytes;
  }
  return query_text(driver().clGetProgramInfo, static_cast<cl_program>(program.handle), CL_PROGRAM_SOURCE);
}

std::optional<Request> request_for(const shadow::Program& program, const Device& device, const char* options,
                                   const Headers& headers) {
  compiler::Unit unit{.source = source_of(program, device),
                      .options = (options ? options : "") + extra_options(device)};
  for (const auto& [name, header] : headers) unit.headers[name] = source_of(*header, device);
  std::error_code no_directory;
  unit.directory = std::filesystem::current_path(no_directory);
  auto dialect = dialect_of(context_of(program), device, unit.options);
  if (!dialect) return std::nullopt;
  unit.dialect = std::move(*dialect);
  return Request{{std::move(unit)}};
}

Request request_for_il(const shadow::Program& program, const Device& device, const char* options) {
  const std::lock_guard lock{program.mutex};
  Request request{{program.il}};
  request.units[0].options = (options ? options : "") + extra_options(device);
  return request;
}

shadow::Analyses analyse_binaries(const shadow::Program& program) {
  shadow::Analyses analyses;
  for (const auto& [device, request] : program.recalled) {
    add(analyses, device, request,
        "it came as a binary that was not built under clsan. " + cure_for_unknown_binary(program.created_at));
  }
  return analyses;
}

/// A link passes over the devices that none of its parts was compiled for.
bool lacks_build(const shadow::Program& part, cl_device_id device) {
  return part.origin != shadow::Program::Origin::other && !part.analyses().contains(device) &&
         !part.recalled.contains(device) && !part.analysis(device);
}

/// A binary may be linked without a build of its own.
std::optional<Request> request_to_link(const shadow::Program& part, cl_device_id device) {
  if (const auto analysis = part.analysis(device)) return analysis->self_contained();
  const auto recalled = part.recalled.find(device);
  return recalled == part.recalled.end() ? std::nullopt : recalled->second;
}

std::optional<Request> linked(std::span<const std::shared_ptr<shadow::Program>> inputs, cl_device_id device,
                              const char* options) {
  Request whole;
  for (const auto& input : inputs) {
    std::optional<Request> part = input ? request_to_link(*input, device) : std::nullopt;
    if (!part) return std::nullopt;
    for (compiler::Link& link : part->links) link.first_unit += whole.units.size();
    std::ranges::move(part->links, std::back_inserter(whole.links));
    std::ranges::move(part->units, std::back_inserter(whole.units));
  }
  whole.links.push_back({0, static_cast<std::uint32_t>(whole.units.size()), options ? options : ""});
  return whole;
}

}  // namespace

shadow::Analyses analyse_build(const shadow::Program& program, std::span<const cl_device_id> devices,
                               const char* options, const Headers& headers) {
  if (program.origin == shadow::Program::Origin::binary) return analyse_binaries(program);
  if (program.origin == shadow::Program::Origin::link) return program.analyses();
  const bool is_il = program.origin == shadow::Program::Origin::il;
  if (!is_il && program.origin != shadow::Program::Origin::source) {
    unanalysed("it was not created from OpenCL C or IL");
    return {};
  }
  shadow::Analyses analyses;
  for (const Device& device : devices_of(*program.context, devices)) {
    add(analyses, device.handle,
        is_il ? request_for_il(program, device, options) : request_for(program, device, options, headers),
        kProbeFailed);
  }
  return analyses;
}

shadow::Analyses resolve_macros(const shadow::Program& program, const shadow::Analyses& analyses) {
  shadow::Analyses settled;
  for (const auto& [device, first] : analyses) {
    const auto last = first ? with_drivers_macros(first, context_of(program), Device{device}) : nullptr;
    if (first && !last) unanalysed(kProbeFailed);
    const auto same = last ? analysis_among(settled, last->request()) : nullptr;
    settled[device] = same ? same : last;
  }
  return settled;
}

shadow::Analyses analyse_link(const shadow::Context& context, std::span<const cl_device_id> devices,
                              const char* options, std::span<const std::shared_ptr<shadow::Program>> inputs) {
  shadow::Analyses analyses;
  for (const Device& device : devices_of(context, devices)) {
    if (std::ranges::all_of(inputs, [&](const auto& input) { return input && lacks_build(*input, device.handle); })) {
      continue;
    }
    add(analyses, device.handle, linked(inputs, device.handle, options),
        "it was linked from parts whose source is unknown");
  }
  return analyses;
}

}  // namespace clsan::programs
