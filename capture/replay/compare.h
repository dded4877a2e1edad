#pragma once

#include "capture/format/capture.h"
#include "capture/format/verdict.h"
#include "config/options.h"

namespace clsan::capture {

/// Runs the capture on its own device and on the reference that the options name, and looks for the cause of any
/// difference. The working directory must be the capture's folder, and the caller must never have called OpenCL.
Verdict compare(Capture capture, const config::Options& options);

}  // namespace clsan::capture
