#pragma once

#include "capture/record/launch_copy.h"
#include "shadow/command.h"

namespace clsan::capture {

/// Describes the launch that is about to be enqueued, and has its memory copied. The copy may still be under way
/// afterwards. Throws Error for a launch that cannot be captured.
void copy_inputs(shadow::Command& command, const shadow::Kernel& kernel, LaunchCopy& copy);

}  // namespace clsan::capture
