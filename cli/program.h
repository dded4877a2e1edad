#pragma once

#include <filesystem>
#include <string>

#include "cli/failure.h"

namespace clsan::cli {

/// The file that a shell would run for this name. Throws Failure.
std::filesystem::path find_program(const std::string& name);

/// The message and the shell's exit status for an errno value from exec.
Failure cannot_run(const std::string& name, int error);

}  // namespace clsan::cli
