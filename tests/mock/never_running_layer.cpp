// A layer to load below clsan. Through it, every unfinished command is CL_SUBMITTED, whether it waits or runs.

#include "layer.h"

namespace clsan::mock {
namespace {

cl_int get_event_info(cl_event event, cl_event_info name, size_t capacity, void* value, size_t* size) {
  const cl_int status = below().clGetEventInfo(event, name, capacity, value, size);
  auto* state =
      status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS ? static_cast<cl_int*>(value) : nullptr;
  if (state && *state > CL_COMPLETE) *state = CL_SUBMITTED;
  return status;
}

}  // namespace

void patch_layer(cl_icd_dispatch& table) { table.clGetEventInfo = get_event_info; }

}  // namespace clsan::mock
