#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "config/options.h"

namespace clsan::cli {

struct PrintText {
  std::string text;
};

struct RunProgram {
  config::Options options;           ///< CLSAN_OPTIONS with the flags applied on top.
  std::vector<std::string> command;  ///< Never empty.
};

struct CheckSources {
  config::Options options;
  std::vector<std::string> files;          ///< Never empty.
  std::vector<std::string> build_options;  ///< Each with its value attached, as in "-Imy headers".
};

/// What the user asked for. A subcommand is one more alternative, with its own execute().
using Request = std::variant<PrintText, RunProgram, CheckSources>;

/// Takes the words after the command's name. Throws Failure or config::Error.
Request parse_command_line(std::span<const std::string> words);

}  // namespace clsan::cli
