#include "interceptors/enqueue.h"

#include "interceptors/lifetime.h"
#include "interceptors/track.h"
#include "launch/collect.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

using launch::Waiter;

/// Whether the command returns only when all before it have finished. A write may return once it has copied its bytes.
bool waits_for_earlier(const Command& command) {
  if (!command.blocking) return false;
  const Region* source = command.source();
  return command.type == CommandType::map || (source && source->memory && !source->box.is_empty());
}

/// A wait for this command will tell how far other queues have got.
void link_queues(const Command& command, std::uint64_t position) {
  for (cl_event handle : command.waits.given()) {
    const auto event = shadow::find(handle);
    const shadow::Queue* source = event ? event->queue() : nullptr;
    if (source && source != command.queue.get())
      launch::tracker_of(*command.queue).follow(position, launch::tracker_of(*source), event->position);
  }
}

}  // namespace

bool add_follow_ups(shadow::WaitList& waits, const shadow::Queue* waiter) {
  bool is_stale = false;
  report::attempt([&] {
    for (cl_event handle : waits.given()) {
      const auto event = shadow::find(handle);
      if (!event) is_stale |= refuse_if_released(shadow::ObjectType::event, handle) != CL_SUCCESS;
      const shadow::Queue* source = event ? event->queue() : nullptr;
      if (!source || (source == waiter && !waiter->out_of_order)) continue;
      const Waiter who = !waiter ? Waiter::host : waiter->out_of_order ? Waiter::other : Waiter::queue;
      if (auto scan = launch::tracker_of(*source).follow_up(event->position, who)) waits.add(std::move(scan));
    }
  });
  return !is_stale;
}

cl_int begin(Command& command, const Placement& given) {
  command.queue_handle = given.queue;
  command.queue = shadow::find(given.queue);
  command.event = given.event;
  if (given.count == 0 && !given.list) return CL_SUCCESS;
  command.waits = {given.count, given.list};
  return add_follow_ups(command.waits, command.queue.get()) ? CL_SUCCESS : CL_INVALID_EVENT_WAIT_LIST;
}

Position::Position(const Command& command) : command_(command) {
  if (command.type == CommandType::map) {
    // What kernels wrote near the memory is found before the host gets it.
    const shadow::Memory* memory = command.effects.front().region.memory.get();
    if (memory && memory->whole().allocation) launch::scan_where_written(*memory->whole().allocation);
  }
  if (!command.queue) return;
  launch::QueueTracker& tracker = launch::tracker_of(*command.queue);
  if (command.blocking)
    report::attempt([&] { tracker.before_wait(waits_for_earlier(command) ? Waiter::host : Waiter::other); });
  if (command.fence.follows_earlier && command.fence.holds_later) tracker.seal();
  begun_ = tracker.begin_command();
}

std::uint64_t Position::take() {
  const auto begun = std::exchange(begun_, std::nullopt);
  return begun ? launch::tracker_of(*command_.queue).end_command(*begun, command_.event != nullptr) : 0;
}

cl_int finish(Command& command, const launch::Launched& outcome) {
  const cl_int status = outcome.status;
  if (status == CL_SUCCESS && command.event && *command.event) {
    record_or_lose_track(shadow::ObjectType::event, [&] { track_event(command, outcome.position); });
  }
  shadow::checks().after(command, status);
  if (!command.queue) return status;
  shadow::Context& context = *command.queue->context;
  if (status == CL_SUCCESS && context.queues > 1 && command.waits.count() > 0)
    report::attempt([&] { link_queues(command, outcome.position); });
  if (command.blocking) {
    if (status == CL_SUCCESS && waits_for_earlier(command)) launch::tracker_of(*command.queue).reach(outcome.position);
    launch::after_wait(context, status);
  } else if (status != CL_SUCCESS) {
    launch::after_refusal(context, status);
  } else if (launch::tracker_of(*command.queue).is_due()) {
    launch::collect_results(&context);
  }
  return status;
}

}  // namespace clsan::interceptors
