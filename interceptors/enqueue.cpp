#include "interceptors/enqueue.h"

#include "interceptors/lifetime.h"
#include "interceptors/track.h"
#include "launch/collect.h"
#include "launch/trackers.h"

namespace clsan::interceptors {

WaitList::WaitList(cl_uint& count, const cl_event*& list, const shadow::Queue* queue) {
  if (!list || count == 0) return;
  report::attempt([&] {
    for (cl_event handle : std::span{list, count}) {
      const auto event = shadow::find(handle);
      if (!event) stale_ |= refuse_if_released(shadow::ObjectType::event, handle) != CL_SUCCESS;
      if (!event || !event->owner || event->owner->type != shadow::ObjectType::queue) continue;
      const auto& source = static_cast<const shadow::Queue&>(*event->owner);
      if (&source == queue && !queue->out_of_order) continue;
      if (auto scan = launch::tracker_of(source).follow_up(event->position)) follow_ups_.push_back(std::move(scan));
    }
    if (follow_ups_.empty()) return;
    events_.assign(list, list + count);
    for (const auto& scan : follow_ups_) events_.push_back(scan.get());
    list = events_.data();
    count = static_cast<cl_uint>(events_.size());
  });
}

Command::Command(cl_command_queue queue, cl_uint& wait_count, const cl_event*& wait_list, cl_event* event,
                 dependencies::Fence fence)
    : queue_(shadow::find(queue)),
      dependencies_(queue_.get(), {wait_list, wait_list ? wait_count : 0}, fence),
      waits_(wait_count, wait_list, queue_.get()),
      wait_count_(wait_count),
      wait_list_(wait_list),
      event_(event) {}

Command::~Command() {
  if (begun_) launch::tracker_of(*queue_).end_command(*begun_, false);
}

void Command::begin(bool blocking) {
  if (!queue_) return;
  launch::QueueTracker& tracker = launch::tracker_of(*queue_);
  blocking_ = blocking;
  if (blocking) report::attempt([&] { tracker.scan(); });
  begun_ = tracker.begin_command();
}

cl_int Command::end(cl_int status) {
  if (!begun_) return end_at(0, status);
  const std::uint64_t begun = *std::exchange(begun_, std::nullopt);
  return end_at(launch::tracker_of(*queue_).end_command(begun, event_ != nullptr), status);
}

cl_int Command::end_at(std::uint64_t position, cl_int status) {
  if (status == CL_SUCCESS && event_ && *event_) {
    record_or_lose_track(shadow::ObjectType::event,
                         [&] { track_event(*event_, queue_, position, stands_for_, dependencies_.order_for_event()); });
  }
  if (!queue_) return status;
  dependencies_.end(status, blocking_);
  if (blocking_) {
    launch::after_wait(*queue_->context, status);
  } else if (status != CL_SUCCESS) {
    launch::after_refusal(*queue_->context, status);
  } else if (launch::tracker_of(*queue_).is_due()) {
    launch::collect_results(queue_->context.get());
  }
  return status;
}

}  // namespace clsan::interceptors
