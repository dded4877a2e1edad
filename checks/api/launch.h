#pragma once

#include "shadow/command.h"

/// The checks of a call that launches a kernel. They come before the launch is planned, so that no twin is built for a
/// launch that is refused.
namespace clsan::api {

/// Reports each argument that was released after it was set, except for USM, and gives the error for the launch.
cl_int refuse_released_arguments(const shadow::Kernel& kernel);

/// Reports what is wrong with the arguments, and returns the error if the driver must not see them. Of an excluded
/// kernel, only released ones are reported.
cl_int report_on_launch(const shadow::Kernel& kernel, const shadow::Queue& queue, bool is_excluded);

/// Warns of a local size of 0 before the driver sees it, as some drivers crash.
void report_empty_group(const shadow::Kernel& kernel, const shadow::Geometry& geometry, const Device& device);

/// Warns, once for each kernel, of a local size that the driver should have refused. It is for a launch that has
/// changed.
void report_accepted_launch(const shadow::LaunchDetails& launch, const Device& device);

/// Reports why the launch failed with `status`, if its sizes or unset arguments are the reason.
void report_refused_launch(const shadow::Kernel& kernel, const shadow::Geometry& geometry, const Device& device,
                           cl_int status);

}  // namespace clsan::api
