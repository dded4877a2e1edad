#pragma once

#include "capture/replay/session.h"

namespace clsan::capture {

struct BuildFailure : Error {
  BuildFailure(const std::string& reason, std::string build_log) : Error(reason), log(std::move(build_log)) {}

  std::string log;
};

enum class Flavour : std::uint8_t {
  as_captured,
  unoptimised,
  uncontracted,  ///< Each floating-point operation is rounded by itself, as it is written.
};

/// The working directory must be the capture's folder. Throws Error.
cl_kernel build_kernel(Session& session, const Capture& capture, Flavour flavour);

/// Whether its options let the driver trade accuracy for speed.
bool has_relaxed_math(const Program& program);

}  // namespace clsan::capture
