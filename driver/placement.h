#pragma once

#include <CL/cl.h>

namespace clsan {

/// Where a command goes: its queue, the events it waits for, and who gets its own event.
struct Placement {
  cl_command_queue queue;
  cl_uint count;
  const cl_event* list;
  cl_event* event;
};

}  // namespace clsan
