#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/child.h"

namespace clsan::cli {

enum class Errors : std::uint8_t { dropped, with_output };

struct CommandOutput {
  Ending ending;
  std::string output;
};

/// Runs the command, whose first word is a path, to its end. One that cannot start ends with kNotFound.
CommandOutput output_of(const std::vector<std::string>& command, char* const* environment, Errors errors);

}  // namespace clsan::cli
