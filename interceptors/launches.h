#pragma once

#include "shadow/kernel.h"

namespace clsan::interceptors {

/// Sets what is called before each of a kernel's first launches, for the layer to guard the process then.
void call_before_early_launches(void (*prepare)(const shadow::Queue& queue));

/// To be called when the program's own kernel is run in a way that a twin cannot be, though the program-scope variables
/// that it uses may be a twin's by now.
void note_if_state_is_split(const shadow::Kernel& kernel);

}  // namespace clsan::interceptors
