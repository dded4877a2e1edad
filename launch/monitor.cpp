#include "launch/monitor.h"

#include "launch/halt.h"
#include "launch/trackers.h"
#include "launch/watchdog.h"
#include "report/attempt.h"

namespace clsan::launch {

cl_int LaunchMonitor::operator()(cl_kernel kernel, cl_event* event) {
  const shadow::Queue& queue = *command_.queue;
  if (config::current().watchdog_ms > 0 && !queue.device.is_cpu) {
    cl_event marker = nullptr;
    driver().clEnqueueMarkerWithWaitList(static_cast<cl_command_queue>(queue.handle), command_.waits.count(),
                                         command_.waits.list(), &marker);
    ready_.reset(marker);
  }
  cl_event own = nullptr;
  const cl_int status = plain_(kernel, event ? event : &own);
  if (status != CL_SUCCESS) return status;
  event_ = event ? share(*event) : Owned<cl_event>{own};
  position_ = tracker_of(queue).position() + 1;
  return status;
}

void LaunchMonitor::follow() noexcept {
  if (!event_) return;
  const shadow::Queue& queue = *command_.queue;
  const shadow::LaunchDetails& launch = *command_.launch;
  report::attempt([&] {
    if (config::current().watchdog_ms > 0) {
      time_launch(queue, {.launch = std::make_shared<shadow::Launch>(launch.kernel.signature, launch.kernel.arguments,
                                                                     launch.geometry, report::Stack::capture(),
                                                                     launch.number, launch.number),
                          .event = share(event_.get()),
                          .ready = std::move(ready_)});
    }
    if (config::current().halt_on_error && !launch.is_excluded) {
      await_results(command_, event_.get(), position_);
    }
  });
}

}  // namespace clsan::launch
