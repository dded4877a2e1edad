#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "shadow/canary.h"
#include "shadow/context.h"

namespace clsan::shadow {

/// In deep mode a bitmap goes through the pool with its parent, since a new one costs a GPU far more than clearing it.
struct SpareBitmap {
  SharedBuffer buffer;
  bool is_clear = false;
};

/// A padded parent whose red zones are intact.
struct PaintedParent {
  SharedBuffer buffer;
  RedZones zones;
  SpareBitmap bitmap;
};

/// Keeps the parents of released buffers for later buffers of the same size, as painting one takes waits for the
/// device.
///
/// The program's commands may go on using a buffer after its release. So a parent is handed out only when a marker that
/// was enqueued after its return has finished in each queue of its context. Nothing ever waits for a marker.
class ParentPool {
 public:
  /// Allows one parent to be given to the pool, until the pool is next drained.
  struct Ticket {
    const ContextResources* resources;
    std::size_t capacity;  ///< The most bytes that the pool may then hold.
    std::uint64_t drains;
  };

  /// For a parent that is about to be made or taken. Nothing if it is not to be pooled.
  [[nodiscard]] std::optional<Ticket> ticket_for(const Context& context, std::size_t bytes) const;
  /// A parent for a buffer of this size. It may enqueue markers, so the caller must hold no lock.
  std::optional<PaintedParent> take(const Ticket& ticket, std::size_t size);
  /// No command that is enqueued from now on may use the parent.
  void give(const Ticket& ticket, PaintedParent parent) noexcept;

  /// Lets go of all parents and markers, and voids all tickets. Tells whether there was a parent.
  bool drain() noexcept;

  void add_queue(const Queue& queue);
  /// The pool must also be drained before the driver sees the program's last release of the queue.
  void remove_queue(const Queue& queue) noexcept;

 private:
  /// Counts the parents that have been given.
  using Time = std::uint64_t;

  struct Idle {
    const ContextResources* resources;
    Time given_at;
    PaintedParent parent;
  };

  /// How far a queue is known to have come.
  struct Progress {
    /// Looks at the marker, and enqueues another if the queue has yet to pass `wanted`. False if one has failed.
    bool advance(cl_command_queue handle, Time wanted, Time now);

    const Queue* queue;
    const ContextResources* resources;
    Time passed = 0;  ///< It has finished with the parents that were given up to then.
    std::shared_ptr<_cl_event> marker;
    Time marked_at = 0;
    bool is_flushed = false;
  };

  void follow_queues(const Ticket& ticket, std::size_t size);
  [[nodiscard]] bool is_valid(const Ticket& ticket) const;

  // Releasing an object may run the program's callbacks, so none is released under this lock.
  std::mutex mutex_;
  std::vector<Idle> idle_;  ///< The oldest first.
  std::size_t bytes_ = 0;
  std::vector<Progress> queues_;
  Time now_ = 0;
  std::atomic<std::uint64_t> drains_{0};
};

/// One pool serves all contexts, as they compete for the same memory.
ParentPool& parent_pool();

/// For what a call has created.
bool may_lack_memory(const auto& created) { return created == nullptr; }
inline bool may_lack_memory(cl_int status) {
  return status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES;
}

/// Gives the driver back the memory of released buffers. Tells whether clsan had kept any.
bool make_room() noexcept;
/// `let_go` frees what the modules above hold, such as buffers that await their last scan, and tells if they held any.
void call_to_make_room(bool (*let_go)() noexcept);

/// Makes a call to the driver, and makes it again if memory that clsan had kept may be why it failed.
template <typename Call>
auto with_room(Call call) {
  auto result = call();
  if (may_lack_memory(result) && make_room()) return call();
  return result;
}

}  // namespace clsan::shadow
