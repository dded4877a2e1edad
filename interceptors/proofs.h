#pragma once

#include "shadow/launch.h"

namespace clsan::interceptors {

/// Whether the launch is proven safe, and so can do without a twin, a scan or a marker. A kernel's early launches are
/// watched all the same, unless they are large.
bool needs_no_watching(shadow::Kernel& kernel, const shadow::Geometry& geometry);

}  // namespace clsan::interceptors
