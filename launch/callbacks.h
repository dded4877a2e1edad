#pragma once

#include "shadow/kernel.h"

/// A launch from an event's callback must find its twin built and its queue ready. Which kernels a callback will
/// launch is not known, so its context's queues, and its programs that have kernels, are prepared beforehand, in calls
/// where the program can afford a wait.
namespace clsan::launch {

/// To be called before a callback is set.
void prepare_for_callbacks(const shadow::Context& context) noexcept;

/// To be called for a new kernel, which a callback that is already set may launch.
void prepare_for_callbacks(const shadow::Kernel& kernel) noexcept;

/// To be called for a new queue, for the same reason.
void prepare_for_callbacks(const shadow::Queue& queue) noexcept;

}  // namespace clsan::launch
