#include "capture/replay/session.h"

#include <fmt/format.h>

#include "driver/status.h"

namespace clsan::capture {

void check_status(cl_int status, std::string_view call) {
  if (status != CL_SUCCESS) throw Error(fmt::format("{} gave {}", call, status_name(status)));
}

Session::Session(ChosenDevice chosen)
    : device(std::move(chosen)),
      context(handles.make("clCreateContext", clReleaseContext, clCreateContext, nullptr, 1, &device.handle, nullptr,
                           nullptr)),
      queue(handles.make("clCreateCommandQueue", clReleaseCommandQueue, clCreateCommandQueue, context, device.handle,
                         0)) {}

}  // namespace clsan::capture
