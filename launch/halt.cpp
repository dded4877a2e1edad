#include "launch/halt.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "checks/dependencies/ordering.h"
#include "launch/collect.h"
#include "launch/trackers.h"
#include "report/reporter.h"
#include "shadow/call.h"

namespace clsan::launch {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// No wait is endless, as a kernel may poll memory that the host has yet to write.
constexpr Clock::duration kTimeout = 10s;
// Long enough for the transfers that usually come before a launch.
constexpr Clock::duration kTimeoutWithUserEvents = 100ms;

constinit thread_local bool last_awaited_user_event = false;
// A driver without the quirk may yet run commands in the order of their enqueues, so that a user event also holds up
// those that are free.
constinit thread_local bool driver_holds_up_others = false;

Clock::duration timeout(cl_int state, bool may_be_held) {
  if (state <= CL_RUNNING || !may_be_held) return kTimeout;
  if (state == CL_QUEUED) return last_awaited_user_event ? 0s : kTimeoutWithUserEvents;
  return last_awaited_user_event ? kTimeoutWithUserEvents : kTimeout;
}

cl_int state_of(cl_event event) {
  cl_int state = CL_COMPLETE;
  const cl_int status =
      driver().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  return status == CL_SUCCESS ? state : status;
}

void give_up(cl_int state, bool has_unset_events, bool may_be_held) {
  last_awaited_user_event = has_unset_events && state > CL_RUNNING;
  if (last_awaited_user_event && may_be_held) return;
  driver_holds_up_others |= last_awaited_user_event;
  report::gap(report::Gap::halt_timed_out);
}

}  // namespace

void await_results(const shadow::Command& command, cl_event launch, std::uint64_t position) {
  if (in_callback) return;
  const shadow::Queue& queue = *command.queue;
  shadow::Context& context = *queue.context;
  QueueTracker& tracker = tracker_of(queue);
  tracker.scan_and_flush();
  const std::uint64_t scanned_at = tracker.position();

  const auto start = Clock::now();
  for (;;) {
    const cl_int state = state_of(launch);
    if (state <= CL_COMPLETE) after_wait(context, state);
    if (state < CL_COMPLETE || context.device_lost || !tracker.awaits(position, scanned_at)) break;
    const auto waited = Clock::now() - start;
    const bool has_unset_events = context.unset_user_events > 0;
    const bool may_be_held =
        has_unset_events && (queue.device.quirks.user_events_hold_up_others || driver_holds_up_others ||
                             dependencies::may_await_user_event(command));
    if (waited >= timeout(state, may_be_held)) return give_up(state, has_unset_events, may_be_held);
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 10us, 5ms));
  }
  last_awaited_user_event = false;
}

}  // namespace clsan::launch
