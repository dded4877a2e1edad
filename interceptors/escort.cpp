#include "interceptors/escort.h"

#include "launch/halt.h"
#include "launch/trackers.h"
#include "launch/watchdog.h"
#include "report/attempt.h"
#include "report/filter.h"

namespace clsan::interceptors {

Escort::Escort(const Command& command, const Enqueue& enqueue) : command_(command), plain_(enqueue) {
  if (!report::options().halt_on_error && report::options().watchdog_ms == 0) return;
  escorted_ = [this](cl_kernel kernel, cl_event* event) { return enqueue_with_event(kernel, event); };
}

cl_int Escort::enqueue_with_event(cl_kernel kernel, cl_event* event) {
  const shadow::Queue& queue = *command_.queue();
  if (report::options().watchdog_ms > 0 && !queue.device.is_cpu) {
    cl_event marker = nullptr;
    shadow::driver().clEnqueueMarkerWithWaitList(static_cast<cl_command_queue>(queue.handle), command_.wait_count(),
                                                 command_.wait_list(), &marker);
    ready_.reset(marker);
  }
  cl_event own = nullptr;
  const cl_int status = plain_(kernel, event ? event : &own);
  if (status != CL_SUCCESS) return status;
  event_ = event ? shadow::share(*event) : shadow::Owned<cl_event>{own};
  position_ = launch::watch_of(queue).position() + 1;
  number_ = launch::counters().launches + 1;
  return status;
}

void Escort::follow(const shadow::Kernel& kernel, const launch::Geometry& geometry) noexcept {
  if (!event_) return;
  const shadow::Queue& queue = *command_.queue();
  report::attempt([&] {
    if (report::options().watchdog_ms > 0) {
      time_launch(queue, {.launch = std::make_shared<launch::Launch>(kernel.signature, kernel.arguments, geometry,
                                                                     report::Stack::capture(), number_, number_),
                          .event = shadow::share(event_.get()),
                          .ready = std::move(ready_)});
    }
    if (report::options().halt_on_error && !report::is_excluded(kernel.signature->name)) {
      await_verdict(queue, event_.get(), position_);
    }
  });
}

}  // namespace clsan::interceptors
