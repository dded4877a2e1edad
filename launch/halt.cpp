#include "launch/halt.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "launch/collect.h"
#include "launch/trackers.h"
#include "report/reporter.h"
#include "shadow/call.h"

namespace clsan::interceptors {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// No wait is endless, as a kernel may poll memory that the host has yet to write.
constexpr Clock::duration kPatience = 10s;
// Long enough for the transfers that usually come before a launch.
constexpr Clock::duration kPatienceWithGates = 100ms;

constinit thread_local bool last_was_gated = false;

Clock::duration patience(cl_int state, bool has_open_gates) {
  if (state <= CL_RUNNING) return kPatience;
  if (!has_open_gates) return kPatience;
  if (state == CL_QUEUED) return last_was_gated ? 0s : kPatienceWithGates;
  return last_was_gated ? kPatienceWithGates : kPatience;
}

cl_int state_of(cl_event event) {
  cl_int state = CL_COMPLETE;
  const cl_int status =
      shadow::driver().clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr);
  return status == CL_SUCCESS ? state : status;
}

void give_up(cl_int state, bool has_open_gates) {
  last_was_gated = has_open_gates && state > CL_RUNNING;
  if (last_was_gated) return;
  report::note(
      {"halt-on-error stopped waiting for a launch after 10 s. An error in it stops the program at a later call."});
}

}  // namespace

void await_verdict(const shadow::Queue& queue, cl_event launch, std::uint64_t position) {
  if (in_callback) return;
  shadow::Context& context = *queue.context;
  launch::Watch& watch = launch::watch_of(queue);
  watch.scan_and_flush();
  const std::uint64_t scanned_at = watch.position();

  const auto start = Clock::now();
  for (;;) {
    const cl_int state = state_of(launch);
    if (state <= CL_COMPLETE) after_wait(context, state);
    if (state < CL_COMPLETE || context.device_lost || !watch.awaits(position, scanned_at)) break;
    const auto waited = Clock::now() - start;
    const bool has_open_gates = context.open_gates > 0;
    if (waited >= patience(state, has_open_gates)) return give_up(state, has_open_gates);
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 8, 10us, 5ms));
  }
  last_was_gated = false;
}

}  // namespace clsan::interceptors
