#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace clsan::config {

enum class Mode : std::uint8_t { fast };

struct Options {
  Mode mode = Mode::fast;
  std::string log_file;
  std::string json;
  int error_exitcode = 66;
  std::size_t redzone = 4096;
  bool pad_host_ptr = true;
  bool leaks = true;
  bool halt_on_error = false;
  bool strict = false;
};

/// An unknown key or a bad value. The text is ready to show.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads CLSAN_OPTIONS. Throws Error.
Options from_environment();

}  // namespace clsan::config
