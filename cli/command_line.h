#pragma once

#include <cstdint>
#include <optional>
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

/// For a process that turns clsan on in itself, as Python's clsan.enable() does.
struct PrintEnvironment {
  config::Options options;
};

struct CheckSources {
  config::Options options;
  std::vector<std::string> files;          ///< Never empty.
  std::vector<std::string> build_options;  ///< Each with its value attached, as in "-Imy headers".
};

struct ReportLogs {
  enum class Format : std::uint8_t { text, sarif, junit };

  std::vector<std::string> logs;  ///< Never empty. "-" is standard input.
  std::vector<std::string> baselines;
  Format format = Format::text;
  std::optional<std::string> source_root;
  bool strict = false;
  int error_exitcode = 0;
};

struct Diagnose {
  config::Options options;
  std::optional<std::string> program;
};

struct ReplayCapture {
  config::Options options;
  bool has_mode = false;  ///< The user chose it.
  std::string folder;
  std::string device;
  std::string c_file;  ///< Where to write a program instead of replaying.
};

/// What the user asked for. A subcommand is one more alternative, with its own execute().
using Request =
    std::variant<PrintText, RunProgram, PrintEnvironment, CheckSources, ReportLogs, Diagnose, ReplayCapture>;

/// Takes the words after the command's name. Throws Failure or config::Error.
Request parse_command_line(std::span<const std::string> words);

}  // namespace clsan::cli
