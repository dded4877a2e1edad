#pragma once

#include <string>

#include "shadow/program.h"

/// clsan asks the driver for the names and types of kernels' arguments, and hides that from the program.
namespace clsan::programs {

/// The program's options, which may be null, with the one that asks.
std::string with_argument_info(const char* options);
/// Takes that option out of what the driver says that it was given.
std::string without_argument_info(std::string options);

/// Tells that the program is built with_argument_info() in place of these options.
void record_added_option(shadow::Program& program, const char* options);

}  // namespace clsan::programs
