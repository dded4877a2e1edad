#pragma once

#include <memory>
#include <span>
#include <string>

#include "compiler/client/analysis.h"
#include "shadow/program.h"

/// Starts the analyses of what the driver is about to build, for the given devices or else for all. Where the source is
/// unknown, there is a note.
namespace clsan::programs {

/// Of the headers given to clCompileProgram, by include name.
using Headers = std::map<std::string, std::shared_ptr<shadow::Program>>;

shadow::Analyses analyse_build(const shadow::Program& program, std::span<const cl_device_id> devices,
                               const char* options, const Headers& headers);

/// Waits for the analyses, and replaces those that took the driver's macros for other than they are.
shadow::Analyses resolve_macros(const shadow::Program& program, const shadow::Analyses& analyses);

shadow::Analyses analyse_link(const shadow::Context& context, std::span<const cl_device_id> devices,
                              const char* options, std::span<const std::shared_ptr<shadow::Program>> inputs);

}  // namespace clsan::programs
