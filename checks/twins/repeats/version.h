#pragma once

#include <cstdint>
#include <optional>

#include "shadow/memory.h"

namespace clsan::twins {

/// Stands for the contents of a buffer. Two launches that are given the same version find the same bytes.
struct Version {
  std::uint64_t of_buffer = 0;  ///< No two buffers share one, and it changes with each command that may write this one.
  std::uint64_t of_context = 0;  ///< It changes with each launch that may write other memory than its arguments.
};

/// As a command that is enqueued now will find the whole. Nothing if that may change without a command that clsan sees.
std::optional<Version> version_of(const shadow::Memory& whole);

}  // namespace clsan::twins
