#pragma once

#include <memory>
#include <span>
#include <string>

#include "compiler/analysis.h"
#include "shadow/program.h"

/// Starts the analysis of what the driver is about to build. Each gives null, and a note, when the source is unknown.
namespace clsan::shadow {

std::shared_ptr<compiler::Analysis> analyse_build(const Program& program, std::span<const cl_device_id> devices,
                                                  const char* options, std::map<std::string, std::string> headers);

/// Waits for the program's analysis, and replaces it if the source tests macros that turn out to be the driver's.
void settle_macros(Program& program, std::span<const cl_device_id> devices);

std::shared_ptr<compiler::Analysis> analyse_link(std::span<const std::shared_ptr<Program>> inputs);

std::string source_of(cl_program program);

}  // namespace clsan::shadow
