#pragma once

#include <CL/cl.h>

/// Retaining and releasing queues, which C++ bindings do around each launch.
///
/// Each release flushes the queue, and that takes NVIDIA's driver a fifth of the time of a launch although it has
/// nothing to flush. Such a driver is not told of a reference that the program adds to one that it has.
namespace clsan::interceptors {

cl_int retain_queue(cl_command_queue handle);
cl_int release_queue(cl_command_queue handle);

// Their shortcuts.
bool retain_live_queue(cl_command_queue handle);
bool release_spare_queue(cl_command_queue handle);

}  // namespace clsan::interceptors
