#pragma once

#include "capture/replay/session.h"

namespace clsan::capture {

struct BuildFailure : Error {
  BuildFailure(const std::string& reason, std::string build_log) : Error(reason), log(std::move(build_log)) {}

  std::string log;
};

/// How a build departs from the captured one.
struct Flavour {
  bool is_unoptimised = false;
  bool is_exact = false;  ///< Each floating-point operation is rounded by itself, and correctly if the device can.
  std::int64_t skew = 0;  ///< In ulps, of the inexact built-in functions.
};

/// The working directory must be the capture's folder. Throws Error.
cl_kernel build_kernel(Session& session, const Capture& capture, Flavour flavour);

/// Whether any of its source has that text, if only in a comment or in another kernel.
bool mentions(const Program& program, std::string_view name);

/// Whether its options let the driver trade accuracy for speed.
bool has_relaxed_math(const Program& program);

}  // namespace clsan::capture
