#pragma once

#include <CL/cl.h>

#include "launch/watch.h"
#include "shadow/context.h"

/// Turns what the watches have seen into findings.
namespace clsan::interceptors {

/// Leaves out damage that an excluded kernel may have done.
void report_harvest(launch::Harvest harvest);

/// Reports what finished scans have found. It never blocks.
void collect_results() noexcept;

/// To be called when a wait in `context` has returned `status`, and when a query has given it as a command's state.
void after_wait(shadow::Context& context, cl_int status) noexcept;

/// To be called when an enqueue has failed, which it may have because the device died earlier.
void after_refusal(shadow::Context& context, cl_int status) noexcept;

/// Scans what is left and waits a short while for the results.
void settle() noexcept;

}  // namespace clsan::interceptors
