#pragma once

#include <vector>

#include "driver/callback.h"
#include "driver/context_resources.h"
#include "driver/device.h"
#include "shadow/object.h"

namespace clsan::shadow {

struct Context : Object {
  Context() : Object(ObjectType::context) {}
  void retire() override {
    Object::retire();
    resources.reset();
  }

  /// False where a wait for the device could hold up a callback, which may have the driver's only thread.
  [[nodiscard]] bool may_wait() const { return !in_callback && pending_callbacks == 0; }

  /// True if its commands may be held up by a user event, and so need not be running.
  [[nodiscard]] bool may_await_user_event() const { return unset_user_events > 0 || failed_on_purpose; }

  std::vector<Device> devices;
  /// Every device is the host itself, so clsan supplies the buffers' memory and scans it in place.
  bool on_host = false;
  std::shared_ptr<ContextResources> resources;
  std::atomic<int> queues{0};
  std::atomic<int> unset_user_events{0};       ///< User events that the program has yet to set.
  std::atomic<int> pending_callbacks{0};       ///< Of events.
  std::atomic<bool> failed_on_purpose{false};  ///< The program gave a user event an error status.
  std::atomic<bool> device_lost{false};
};

struct Queue : Object {
  Queue() : Object(ObjectType::queue) {}
  void retire() override {
    Object::retire();
    --context->queues;
  }

  std::shared_ptr<Context> context;
  Device device;
  bool out_of_order = false;
  std::atomic<cl_uint> withheld_references{0};  ///< Those of the program that the driver has not been told of.
};

/// Its owner is its queue, or the context if it has none.
struct Event : Object {
  Event() : Object(ObjectType::event) {}
  void retire() override {
    Object::retire();
    timed_by.reset();
    started_by.reset();
  }

  /// Null unless it is the event of a command in a queue that clsan knows.
  [[nodiscard]] Queue* queue() const {
    return owner && owner->type == ObjectType::queue ? static_cast<Queue*>(owner.get()) : nullptr;
  }
  /// Null if clsan does not know it.
  [[nodiscard]] Context* context() const {
    return queue() ? queue()->context.get() : static_cast<Context*>(owner.get());
  }

  bool is_user_event = false;
  std::uint64_t position = 0;      ///< Of its command in the queue, from 1; 0 when unknown.
  cl_command_type stands_for = 0;  ///< The program's command, when clsan enqueued another in its place.
  Owned<cl_event> timed_by;        ///< The program's command, when this event is of one that clsan added after it.
  Owned<cl_event> started_by;      ///< The first of the commands that clsan enqueued in place of a command buffer.
};

struct Sampler : Object {
  Sampler() : Object(ObjectType::sampler) {}
};

}  // namespace clsan::shadow
