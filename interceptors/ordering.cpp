#include "interceptors/ordering.h"

#include <mutex>

#include "interceptors/mirror.h"
#include "shadow/call.h"

namespace clsan::interceptors {
namespace {

using shadow::ObjectType;

struct ContextState : shadow::Attachment {
  std::mutex mutex;  ///< Also guards the states of the context's queues.
  dependencies::HappensBefore order;
  std::uint32_t queues = 0;
};

struct QueueState : shadow::Attachment {
  dependencies::QueueName name;
  dependencies::QueueOrder order;
  std::shared_ptr<const dependencies::Enqueued> repeatable;
};

struct EventState : shadow::Attachment {
  ~EventState() override { set_user_event(); }

  void set_user_event() const {
    if (!user_event_in) return;
    const std::lock_guard lock{user_event_in->mutex};
    user_event_in->order.set_user_event(stamp.clock);
  }

  dependencies::Stamp stamp;
  std::shared_ptr<ContextState> user_event_in;  ///< Only for a user event.
};

ContextState& state_of(const shadow::Context& context) { return static_cast<ContextState&>(*context.order); }
QueueState& state_of(const shadow::Queue& queue) { return static_cast<QueueState&>(*queue.order); }
const EventState* state_of(const shadow::Event& event) { return static_cast<const EventState*>(event.order.get()); }

const shadow::Queue* queue_of(const shadow::Event& event) {
  return event.owner && event.owner->type == ObjectType::queue ? static_cast<const shadow::Queue*>(event.owner.get())
                                                               : nullptr;
}

/// Null if clsan does not know what the event waits for.
std::shared_ptr<const EventState> known_state(const shadow::Context& context, cl_event handle) {
  const auto event = shadow::find(handle);
  const shadow::Queue* queue = event ? queue_of(*event) : nullptr;
  if (!event || (queue ? queue->context.get() : event->owner.get()) != &context) return nullptr;
  return std::static_pointer_cast<const EventState>(event->order);
}

void give_up(shadow::Context& context) {
  context.knows_order = false;
  report::note(
      {"Missing dependencies and uses of mapped memory are not looked for where commands may be ordered by events, "
       "queues or extension functions that clsan cannot see."});
}

}  // namespace

void start_ordering(shadow::Context& context) {
  context.order = std::make_shared<ContextState>();
  context.knows_order = true;
}

void start_ordering(shadow::Queue& queue) {
  auto own = std::make_shared<QueueState>();
  ContextState& state = state_of(*queue.context);
  const std::lock_guard lock{state.mutex};
  own->name = {++state.queues, queue.out_of_order, queue.created_at};
  own->order.out_of_order = queue.out_of_order;
  queue.order = std::move(own);
  if (state.queues > 1 || queue.out_of_order) queue.context->may_overlap = true;
}

std::shared_ptr<dependencies::Enqueued> place_command(const shadow::Queue& queue, std::span<const cl_event> waits,
                                                      dependencies::Fence fence) {
  shadow::Context& context = *queue.context;
  if (!is_followed(context)) return nullptr;
  dependencies::VectorClock clock;
  bool sees_all = shadow::tracks_all(ObjectType::event) && shadow::tracks_all(ObjectType::queue);
  for (cl_event handle : waits) {
    const auto event = known_state(context, handle);
    if (event) clock.merge(event->stamp.clock);
    sees_all &= event != nullptr;
  }
  // Nothing unseen can change the order within a single queue.
  if (!sees_all && context.may_overlap) {
    give_up(context);
    return nullptr;
  }
  ContextState& state = state_of(context);
  QueueState& own = state_of(queue);
  auto command = std::make_shared<dependencies::Enqueued>();
  command->call = shadow::Call::name();
  command->queue = own.name;
  const std::lock_guard lock{state.mutex};
  command->stamp = state.order.enqueue(own.order, clock, fence);
  own.repeatable.reset();
  return command;
}

void allow_repeats(const shadow::Queue& queue, std::shared_ptr<const dependencies::Enqueued> launch) {
  const std::lock_guard lock{state_of(*queue.context).mutex};
  state_of(queue).repeatable = std::move(launch);
}

bool is_repeat(const shadow::Queue& queue, const shadow::Arguments& arguments, const shadow::Geometry& geometry) {
  ContextState& state = state_of(*queue.context);
  const std::lock_guard lock{state.mutex};
  const dependencies::Enqueued* last = state_of(queue).repeatable.get();
  return last && last->arguments.get() == &arguments && last->geometry == geometry &&
         !last->stamp.is_in(state.order.host());
}

std::shared_ptr<shadow::Attachment> order_for_event(const dependencies::Stamp& stamp) {
  auto state = std::make_shared<EventState>();
  state->stamp = stamp;
  return state;
}

void user_event_created(shadow::Context& context, shadow::Event& event) {
  auto own = std::make_shared<EventState>();
  own->user_event_in = std::static_pointer_cast<ContextState>(context.order);
  const std::lock_guard lock{state_of(context).mutex};
  own->stamp.clock = own->user_event_in->order.add_user_event();
  event.order = std::move(own);
}

void user_event_set(const shadow::Event& event) {
  if (const EventState* state = state_of(event)) state->set_user_event();
}

void host_sees(const shadow::Context& context, const dependencies::Stamp& command, cl_int state) {
  if (state > CL_RUNNING) return;
  Mirror::update_all(context);
  const std::lock_guard lock{state_of(context).mutex};
  dependencies::HappensBefore& order = state_of(context).order;
  state == CL_RUNNING ? order.started(command) : order.completed(command.clock);
}

void host_sees(const shadow::Event& event, cl_int state) {
  const EventState* own = state_of(event);
  if (const shadow::Queue* queue = own ? queue_of(event) : nullptr) host_sees(*queue->context, own->stamp, state);
}

void host_sees_end_of(const shadow::Queue& queue) {
  Mirror::update_all(*queue.context);
  if (!is_followed(*queue.context)) return;
  ContextState& state = state_of(*queue.context);
  const std::lock_guard lock{state.mutex};
  state.order.completed(state_of(queue).order.all);
}

dependencies::VectorClock seen_by_host(const shadow::Context& context) {
  const std::lock_guard lock{state_of(context).mutex};
  return state_of(context).order.host();
}

}  // namespace clsan::interceptors
