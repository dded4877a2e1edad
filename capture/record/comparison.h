#pragma once

#include "capture/record/launch_copy.h"

/// The layer's side of compare-with. clsan-replay does the work, in processes of its own.
namespace clsan::capture {

/// Whether the kernel's next launch is to be compared.
bool wants_comparison(const shadow::Signature& signature);

/// For a copy that has arrived, or was refused. It waits for the verdict, and reports it.
void compare(LaunchCopy& copy);

}  // namespace clsan::capture
