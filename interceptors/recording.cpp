#include "interceptors/recording.h"

#include "interceptors/hook.h"
#include "launch/run.h"
#include "launch/trackers.h"

namespace clsan::interceptors {
namespace {

constexpr cl_command_type kReplayCommand = 0x12A8;  // CL_COMMAND_COMMAND_BUFFER_KHR

struct Recordings {
  std::mutex mutex;
  std::map<CommandBuffer, std::shared_ptr<Recording>> by_buffer;
};

Recordings& recordings() {
  static auto* const instance = new Recordings;
  return *instance;
}

/// An event that a hook has recorded as the program's.
struct ReleaseThroughHook {
  void operator()(cl_event event) const { bodies().clReleaseEvent(event); }
};
using HookedEvent = std::unique_ptr<_cl_event, ReleaseThroughHook>;

cl_command_queue_properties properties_of(const shadow::Queue& queue) {
  return query<cl_command_queue_properties>(driver().clGetCommandQueueInfo, static_cast<cl_command_queue>(queue.handle),
                                            CL_QUEUE_PROPERTIES);
}

bool is_running(decltype(cl_icd_dispatch::clGetEventInfo) ask, const Hold& event) {
  return event &&
         query<cl_int>(ask, static_cast<cl_event>(event.get()), CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE;
}

}  // namespace

RecordedLaunch::RecordedLaunch(const std::shared_ptr<shadow::Kernel>& original, const shadow::Geometry& sizes)
    : geometry(sizes) {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw std::runtime_error{otherwise};
  };
  require(original != nullptr, "one of its kernels was created unseen");
  require(!original->arguments->has_unseen() && !shadow::visibility().unseen_arguments,
          "an extension function that clsan does not know sets its arguments");
  const std::string name =
      query_text(driver().clGetKernelInfo, static_cast<cl_kernel>(original->handle), CL_KERNEL_FUNCTION_NAME);
  cl_kernel handle = bodies().clCreateKernel(static_cast<cl_program>(original->program->handle), name.c_str(), nullptr);
  // Intel's CPU runtime refuses a program that only its kernels keep. Other drivers may lack this function.
  if (!handle) handle = bodies().clCloneKernel(static_cast<cl_kernel>(original->handle), nullptr);
  kernel_ = shadow::find(handle);
  kernels_ = {hold(original), hold(kernel_)};
  if (handle) bodies().clReleaseKernel(handle);
  require(kernels_.back() != nullptr, "the driver refused a copy of one of its kernels");

  kernel_->arguments = original->arguments;
  bool is_copied = true;
  for (cl_uint index = 0; const shadow::Argument& argument : kernel_->arguments->list) {
    is_copied &= argument.kind == shadow::Argument::Kind::unset || argument.set_on(handle, index) == CL_SUCCESS;
    ++index;
  }
  for (const auto& [key, value] : kernel_->arguments->execution_info)
    is_copied &= driver().clSetKernelExecInfo(handle, key, value.size(), value.data()) == CL_SUCCESS;
  require(is_copied, "the driver refused an argument for a copy of one of its kernels");
  hold_arguments();
}

void RecordedLaunch::hold_arguments() {
  std::vector<Hold> holds;
  for (const shadow::Argument& argument : kernel_->arguments->list) holds.push_back(hold(argument.object));
  arguments_.swap(holds);
}

cl_int RecordedLaunch::enqueue(const Placement& at) const {
  return bodies().clEnqueueNDRangeKernel(at.queue, static_cast<cl_kernel>(kernel_->handle), geometry.dimensions,
                                         geometry.offset.data(), geometry.has_global ? geometry.global.data() : nullptr,
                                         geometry.has_local ? geometry.local.data() : nullptr, at.count, at.list,
                                         at.event);
}

void Recording::start(CommandBuffer buffer, std::span<const cl_command_queue> queues, bool is_for_simultaneous_use) {
  auto recording = std::make_shared<Recording>();
  for (cl_command_queue handle : queues) {
    const auto queue = shadow::find(handle);
    if (!queue) return;
    recording->lanes_.push_back({.queue = queue, .hold = hold(queue)});
  }
  const auto version =
      queues.empty() ? std::nullopt : command_buffer_version(recording->lanes_.front().queue->device.platform);
  if (!version) return;
  recording->version_ = *version;
  recording->is_for_simultaneous_use_ = is_for_simultaneous_use;
  const std::lock_guard lock{recordings().mutex};
  recordings().by_buffer[buffer].swap(recording);
}

std::shared_ptr<Recording> Recording::find(CommandBuffer buffer) {
  const std::lock_guard lock{recordings().mutex};
  const auto found = recordings().by_buffer.find(buffer);
  return found == recordings().by_buffer.end() ? nullptr : found->second;
}

void Recording::retain(CommandBuffer buffer) {
  const auto recording = find(buffer);
  const std::lock_guard lock{recordings().mutex};
  if (recording) ++recording->references_;
}

std::shared_ptr<Recording> Recording::release(CommandBuffer buffer) {
  auto recording = find(buffer);
  const std::lock_guard lock{recordings().mutex};
  if (recording && --recording->references_ == 0) recordings().by_buffer.erase(buffer);
  return recording;
}

void Recording::add(const RecordingPlace& place, RecordedCommand command) {
  const report::Stack stack = report::Stack::capture();
  const std::lock_guard lock{mutex_};
  const auto named = std::ranges::find_if(lanes_, [&](const Lane& lane) { return lane.queue->handle == place.queue; });
  Lane& lane = named == lanes_.end() ? lanes_.front() : *named;
  const bool is_barrier = !command.enqueue && !command.launch;

  std::vector<size_t> after;
  for (const SyncPoint point : std::span{place.list, place.list ? place.count : 0}) {
    if (const auto known = sync_points_.find(point); known != sync_points_.end()) after.push_back(known->second);
  }
  if (is_barrier && place.count == 0) after = std::exchange(lane.open, {});
  if (lane.floor) after.push_back(*lane.floor);
  // It would order nothing, and a marker without a wait list would follow the queue's other commands.
  if (is_barrier && after.empty()) return;

  const size_t index = steps_.size();
  steps_.push_back({std::move(command), shadow::Call::literal(), stack, static_cast<size_t>(&lane - lanes_.data()),
                    std::move(after)});
  if (is_barrier || !lane.queue->out_of_order) {
    lane.floor = index;
  } else {
    lane.open.push_back(index);
  }
  if (place.sync_point) sync_points_[*place.sync_point] = index;
  if (place.handle) handles_[*place.handle] = index;
}

void Recording::edit(MutableCommand handle, const std::function<void(RecordedLaunch&)>& change) {
  const std::lock_guard lock{mutex_};
  const auto known = handles_.find(handle);
  if (known == handles_.end()) return;
  if (const auto& launch = steps_[known->second].command.launch) change(*launch);
}

void Recording::give_up(std::string reason) {
  const std::lock_guard lock{mutex_};
  if (obstacle_.empty()) obstacle_ = std::move(reason);
}

bool Recording::suits(std::span<const cl_command_queue> queues) const {
  return std::ranges::equal(queues, lanes_, [&](cl_command_queue handle, const Lane& lane) {
    const auto queue = shadow::find(handle);
    return queue && queue->context == lane.queue->context && queue->device.handle == lane.queue->device.handle &&
           (queue == lane.queue || version_.queues_may_differ || properties_of(*queue) == properties_of(*lane.queue));
  });
}

cl_int Recording::enqueue(const Step& step, const Placement& at) {
  const report::ReplayScope replay{step.recorded_at};
  const auto& [transfer, launch, holds, svm] = step.command;
  if (launch) return launch->enqueue(at);
  for (const auto& memory : svm) {
    if (const cl_int status = memory->alive() ? CL_SUCCESS : refuse_if_released(memory->type, memory->handle))
      return status;
  }
  const shadow::Call call{step.call};
  return transfer ? transfer(at) : bodies().clEnqueueMarkerWithWaitList(at.queue, at.count, at.list, at.event);
}

cl_int Recording::enqueue_all(std::span<const cl_command_queue> queues, cl_uint count, const cl_event* list,
                              cl_event* event) {
  const bool needs_events = queues.size() > 1 || shadow::find(queues.front())->out_of_order;
  std::vector<HookedEvent> events;
  std::vector<cl_event> waits;
  const auto enqueue_after = [&](bool is_first, cl_command_queue queue, bool wants_event, const auto& enqueue_at) {
    cl_event own = nullptr;
    cl_event* const out = wants_event ? &own : nullptr;
    const bool takes_given = needs_events ? waits.empty() : is_first;
    const cl_int status = enqueue_at(takes_given ? Placement{queue, count, list, out}
                                                 : Placement{queue, static_cast<cl_uint>(waits.size()),
                                                             waits.empty() ? nullptr : waits.data(), out});
    if (own) events.emplace_back(own);
    return status;
  };

  for (const Step& step : steps_) {
    const bool is_first = &step == steps_.data();
    waits.clear();
    for (const size_t earlier : std::span{step.after}.first(needs_events ? step.after.size() : 0))
      waits.push_back(events[earlier].get());
    // The first event tells when the replay began.
    const bool wants_event = needs_events || (is_first && event);
    if (const cl_int status = enqueue_after(is_first, queues[step.lane], wants_event,
                                            [&](const Placement& at) { return enqueue(step, at); }))
      return status;
  }
  waits.clear();
  if (needs_events) std::ranges::transform(events, std::back_inserter(waits), &HookedEvent::get);
  const auto mark = [](const Placement& at) {
    return bodies().clEnqueueMarkerWithWaitList(at.queue, at.count, at.list, at.event);
  };
  if (const cl_int status = enqueue_after(steps_.empty(), queues.front(), true, mark)) return status;
  // The program has only the first queue's event to wait for.
  if (queues.size() > 1) std::ranges::for_each(queues, bodies().clFlush);

  const auto end = shadow::find(events.back().get());
  last_replay_ = hold(end);
  if (!event) return CL_SUCCESS;
  if (end) {
    end->stands_for = kReplayCommand;
    end->started_by = share(events.front().get());
  }
  *event = events.back().release();
  return CL_SUCCESS;
}

std::optional<cl_int> Recording::replay(std::span<const cl_command_queue> queues, cl_uint count, const cl_event* list,
                                        cl_event* event) {
  const std::lock_guard lock{mutex_};
  if (shadow::visibility().unseen_recordings) give_up("the program can record commands unseen");
  if (!is_finalized_ || !obstacle_.empty() || (!queues.empty() && !suits(queues))) return std::nullopt;
  if (version_.has_pending_state && !is_for_simultaneous_use_ && is_running(driver().clGetEventInfo, last_replay_))
    return CL_INVALID_OPERATION;
  std::vector<cl_command_queue> own;
  own.reserve(lanes_.size());
  for (const Lane& lane : lanes_) own.push_back(static_cast<cl_command_queue>(lane.queue->handle));
  return enqueue_all(queues.empty() ? own : queues, count, list, event);
}

void Recording::report_unchecked_replay() {
  const std::lock_guard lock{mutex_};
  std::uint64_t launches = 0;
  for (const Step& step : steps_) {
    if (!step.command.launch) continue;
    ++launches;
    launch::report_if_state_is_split(step.command.launch->kernel());
  }
  launch::count_unchecked_launches(launches);
  report::gap(
      report::Gap::command_buffer,
      {.values = {obstacle_.empty() ? "it is replayed on another kind of queue" : obstacle_}, .launches = launches});
}

bool Recording::poll_pending() {
  const std::lock_guard lock{mutex_};
  return version_.has_pending_state && is_running(bodies().clGetEventInfo, last_replay_);
}

}  // namespace clsan::interceptors
