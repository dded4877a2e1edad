#pragma once

#include <vector>

#include "interceptors/dependencies.h"
#include "launch/queue_tracker.h"

namespace clsan::interceptors {

/// A wait list that also waits for the scans which follow its events, so that their findings are in when it is over
/// and the next writer is not blamed for them.
class WaitList {
 public:
  /// Changes `count` and `list` to the longer list. `queue` is the one that will wait, or null for the host.
  WaitList(cl_uint& count, const cl_event*& list, const shadow::Queue* queue);

  /// Whether an event in it was already released. That has been reported.
  [[nodiscard]] bool is_stale() const { return stale_; }

 private:
  std::vector<cl_event> events_;
  std::vector<Owned<cl_event>> follow_ups_;
  bool stale_ = false;
};

/// One enqueue, from its wait list to its event and, if it blocks, the results of the wait.
class Command {
 public:
  Command(cl_command_queue queue, cl_uint& wait_count, const cl_event*& wait_list, cl_event* event,
          dependencies::Fence fence = {});
  Command(const Command&) = delete;
  ~Command();

  /// The error to return without calling the driver, if any.
  [[nodiscard]] cl_int refusal() const { return waits_.is_stale() ? CL_INVALID_EVENT_WAIT_LIST : CL_SUCCESS; }
  /// Null when clsan does not know the queue.
  [[nodiscard]] shadow::Queue* queue() const { return queue_.get(); }

  [[nodiscard]] cl_uint wait_count() const { return wait_count_; }
  [[nodiscard]] const cl_event* wait_list() const { return wait_list_; }

  /// Makes the command's event give this type, though clsan enqueues another command for it.
  void stand_for(cl_command_type type) { stands_for_ = type; }

  void begin(bool blocking);
  cl_int end(cl_int status);
  /// For a launch, which its tracker enqueues, in place of begin() and end().
  cl_int end_at(std::uint64_t position, cl_int status);

 private:
  std::shared_ptr<shadow::Queue> queue_;
  Dependencies dependencies_;  ///< Before `waits_`, as only the program's own wait list counts.
  WaitList waits_;
  cl_uint wait_count_;
  const cl_event* wait_list_;
  cl_event* event_;
  cl_command_type stands_for_ = 0;
  bool blocking_ = false;
  std::optional<std::uint64_t> begun_;
};

}  // namespace clsan::interceptors
