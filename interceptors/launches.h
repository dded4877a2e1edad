#pragma once

#include "shadow/context.h"

namespace clsan::interceptors {

/// Sets what is called before each of a kernel's first launches, for the layer to guard the process then.
void call_before_early_launches(void (*prepare)(const shadow::Queue& queue));

}  // namespace clsan::interceptors
