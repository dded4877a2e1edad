#pragma once

#include <stdexcept>
#include <string>

namespace clsan::cli {

inline constexpr int kCannotStart = 2;
inline constexpr int kNotExecutable = 126;
inline constexpr int kNotFound = 127;

/// A reason that the command cannot do what was asked. The text is ready to show.
struct Failure : std::runtime_error {
  explicit Failure(const std::string& message, int exit_status = kCannotStart)
      : std::runtime_error(message), status(exit_status) {}
  int status;
};

}  // namespace clsan::cli
