#include "interceptors/escort.h"

#include "launch/halt.h"
#include "launch/trackers.h"
#include "launch/watchdog.h"
#include "report/attempt.h"
#include "report/filter.h"

namespace clsan::interceptors {

LaunchMonitor::LaunchMonitor(const Command& command, const Enqueue& enqueue) : command_(command), plain_(enqueue) {
  if (!config::current().halt_on_error && config::current().watchdog_ms == 0) return;
  monitored_ = [this](cl_kernel kernel, cl_event* event) { return enqueue_with_event(kernel, event); };
}

cl_int LaunchMonitor::enqueue_with_event(cl_kernel kernel, cl_event* event) {
  const shadow::Queue& queue = *command_.queue();
  if (config::current().watchdog_ms > 0 && !queue.device.is_cpu) {
    cl_event marker = nullptr;
    driver().clEnqueueMarkerWithWaitList(static_cast<cl_command_queue>(queue.handle), command_.wait_count(),
                                         command_.wait_list(), &marker);
    ready_.reset(marker);
  }
  cl_event own = nullptr;
  const cl_int status = plain_(kernel, event ? event : &own);
  if (status != CL_SUCCESS) return status;
  event_ = event ? share(*event) : Owned<cl_event>{own};
  position_ = launch::tracker_of(queue).position() + 1;
  number_ = launch::counters().launches + 1;
  return status;
}

void LaunchMonitor::follow(const shadow::Kernel& kernel, const shadow::Geometry& geometry) noexcept {
  if (!event_) return;
  const shadow::Queue& queue = *command_.queue();
  report::attempt([&] {
    if (config::current().watchdog_ms > 0) {
      launch::time_launch(queue,
                          {.launch = std::make_shared<shadow::Launch>(kernel.signature, kernel.arguments, geometry,
                                                                      report::Stack::capture(), number_, number_),
                           .event = share(event_.get()),
                           .ready = std::move(ready_)});
    }
    if (config::current().halt_on_error && !report::is_excluded(kernel.signature->name)) {
      launch::await_results(queue, event_.get(), position_);
    }
  });
}

}  // namespace clsan::interceptors
