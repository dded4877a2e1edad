#pragma once

#include <cstdint>

#include "shadow/launch.h"

namespace clsan::interceptors {

/// Reports where a launch that is about to be enqueued disagrees with its kernel's source. With `has_twin`, faulty
/// accesses are left to the twin, which finds them exactly.
void check_against_source(const shadow::Kernel& kernel, const shadow::Geometry& geometry, std::uint64_t launch_number,
                          bool has_twin);

/// Tells that what the host put in the memory that this kernel may write is no longer there.
void close_written_samples(const shadow::Kernel& kernel);

}  // namespace clsan::interceptors
