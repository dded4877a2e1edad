#pragma once

#include "shadow/command.h"

namespace clsan::launch {

/// Waits for the launch at `position` and reports what it did, so that halt-on-error stops inside its enqueue. Gives up
/// on a launch that may need the program to go on.
void await_results(const shadow::Command& command, cl_event launch, std::uint64_t position);

}  // namespace clsan::launch
