#pragma once

#include <functional>
#include <string_view>

#include "capture/replay/devices.h"

namespace clsan::capture {

/// Throws Error, as in "clFinish gave CL_OUT_OF_RESOURCES".
void check_status(cl_int status, std::string_view call);

/// Releases what was made through it, the newest first, so that the layer finds no leak.
class Handles {
 public:
  Handles() = default;
  Handles(const Handles&) = delete;
  ~Handles() {
    for (; !releases_.empty(); releases_.pop_back()) releases_.back()();
  }

  /// Calls a function whose last parameter is its status.
  template <typename Handle>
  Handle make(std::string_view call, cl_int (*release)(Handle), auto create, auto... arguments) {
    cl_int status = CL_SUCCESS;
    const Handle handle = create(arguments..., &status);
    if (handle) at_end([=] { release(handle); });
    check_status(status, call);
    return handle;
  }

  void at_end(std::function<void()> release) { releases_.push_back(std::move(release)); }

 private:
  std::vector<std::function<void()>> releases_;
};

/// A context with one queue.
struct Session {
  explicit Session(ChosenDevice chosen);

  Handles handles;
  ChosenDevice device;
  cl_context context;
  cl_command_queue queue;
};

}  // namespace clsan::capture
