#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace clsan::config {

enum class Mode : std::uint8_t { fast, precise, deep };

/// Launches of the kernels that match a glob, by their numbers in the process.
struct LaunchChoice {
  bool operator==(const LaunchChoice&) const = default;

  std::string kernels;
  std::uint64_t first = 1;
  std::uint64_t last = UINT64_MAX;
};

/// Each field has one row in table.cpp.
struct Options {
  Mode mode = Mode::precise;
  std::string log_file;
  std::string json;
  int error_exitcode = 66;
  std::size_t redzone = 4096;
  bool stand_ins = true;
  bool leaks = true;
  bool handle_signals = true;
  bool fill_new_memory = false;
  bool halt_on_error = false;
  bool strict = false;
  std::string cache_dir;
  std::size_t cache_size = std::size_t{512} << 20U;
  int compiler_timeout = 60;
  int build_timeout = 300;
  std::optional<int> builders;  ///< Nothing lets the machine decide.
  bool early_proofs = true;
  bool wait_for_twins = false;
  bool lean_twins = true;
  bool trust_repeats = true;
  bool perform_bad_accesses = false;
  std::string keep_twins;
  std::string save_sources;
  bool mark_driver = false;
  bool races = true;
  bool uninit_reads = true;
  bool uninit_readback = false;
  bool barriers = true;
  bool dependencies = true;
  bool nan = false;
  std::vector<std::string> kernels;
  std::vector<std::string> exclude_kernels;
  std::string suppressions;
  std::string write_suppressions;
  int watchdog_ms = 0;
  std::string capture;
  std::vector<LaunchChoice> capture_launches;
  std::uint64_t capture_window = 256;
  std::size_t capture_limit = std::size_t{1} << 30U;
  std::string compare_with;
  std::uint64_t compare_launches = 3;
  std::uint64_t compare_tolerance = 1024;
  int compare_timeout = 120;

  bool operator==(const Options&) const = default;
};

/// An unknown key or a bad value. The text is ready to show.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline constexpr const char* kOptionsVariable = "CLSAN_OPTIONS";

std::string_view name(Mode mode);

/// Reads key=value pairs separated by ':', dropping blanks around keys and values. A backslash makes the next
/// character ordinary. Throws Error.
Options parse(std::string_view text);

/// The text that parse() turns back into these options.
std::string serialize(const Options& options);

/// Reads CLSAN_OPTIONS. Throws Error.
Options from_environment();

}  // namespace clsan::config
