#pragma once

#include "shadow/kernel.h"

/// A launch from an event's callback must find its twin built and its queue ready. Which kernels a callback will
/// launch is not known, so all of its context is prepared beforehand, in calls where the program can afford a wait.
namespace clsan::interceptors {

/// To be called before a callback is set.
void prepare_for_callbacks(const shadow::Context& context) noexcept;

/// To be called for a new kernel, which a callback that is already set may launch.
void prepare_for_callbacks(const shadow::Kernel& kernel) noexcept;

}  // namespace clsan::interceptors
