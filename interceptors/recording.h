#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "driver/command_buffer_version.h"
#include "driver/placement.h"
#include "interceptors/lifetime.h"
#include "shadow/launch.h"

/// clsan's copy of a command buffer (cl_khr_command_buffer).
///
/// The driver records each command too, and so judges the calls and answers the queries, but its recording does not
/// run. What a launch runs as, and which scans go with it, is decided anew each time, which no recording could express.
/// So a replay enqueues the commands one by one through their ordinary hooks, with events for the sync points:
///
///   record:  fill -> s1    launch after s1 -> s2    copy after s1
///   replay:  fill -> e1    launch after e1 -> e2    copy after e1 -> e3    marker after e1, e2, e3 -> the program's
///   event
namespace clsan::interceptors {

// The headers' own types change from one version to the next. Their sizes do not.
using CommandBuffer = struct OpaqueCommandBuffer*;
using MutableCommand = struct OpaqueMutableCommand*;
/// The queue of a recorded command. It has a type of its own, as it is usually null and that is no mistake.
using RecordedQueue = struct OpaqueRecordedQueue*;
using SyncPoint = cl_uint;

/// Where the program recorded a command, and what it wants to be told of it.
struct RecordingPlace {
  CommandBuffer buffer;
  RecordedQueue queue;
  cl_uint count;
  const SyncPoint* list;
  SyncPoint* sync_point;
  MutableCommand* handle;
};

/// A launch with the arguments that it was recorded with, in a kernel object of its own.
class RecordedLaunch {
 public:
  /// Throws std::runtime_error if the kernel cannot be copied.
  RecordedLaunch(const std::shared_ptr<shadow::Kernel>& original, const shadow::Geometry& sizes);

  [[nodiscard]] const shadow::Kernel& kernel() const { return *kernel_; }
  /// To be called after its arguments have changed.
  void hold_arguments();
  [[nodiscard]] cl_int enqueue(const Placement& at) const;

  shadow::Geometry geometry;

 private:
  std::shared_ptr<shadow::Kernel> kernel_;
  std::vector<Hold> kernels_;
  std::vector<Hold> arguments_;
};

struct RecordedCommand {
  std::function<cl_int(const Placement&)> enqueue;  ///< Empty for a barrier and a launch.
  std::unique_ptr<RecordedLaunch> launch;
  std::vector<Hold> holds;
  std::vector<std::shared_ptr<shadow::Memory>> svm;  ///< Which no recording keeps alive.
};

/// Any thread may call any function.
class Recording {
 public:
  /// Starts to follow a new command buffer, if clsan knows its queues.
  static void start(CommandBuffer buffer, std::span<const cl_command_queue> queues, bool is_for_simultaneous_use);
  static std::shared_ptr<Recording> find(CommandBuffer buffer);
  static void retain(CommandBuffer buffer);
  /// What it returns keeps the recording's objects until the driver has had the release.
  static std::shared_ptr<Recording> release(CommandBuffer buffer);

  /// Adds a command that the driver has accepted.
  void add(const RecordingPlace& place, RecordedCommand command);
  /// Calls `change` with the launch that has this handle, if there is one.
  void edit(MutableCommand handle, const std::function<void(RecordedLaunch&)>& change);
  void finalize() { is_finalized_ = true; }
  /// Tells that clsan's copy is incomplete, so that the driver's has to run.
  void give_up(std::string reason);

  /// Nothing if the driver has to take the call, be it to refuse it. `queues` is empty for the recording's own.
  std::optional<cl_int> replay(std::span<const cl_command_queue> queues, cl_uint count, const cl_event* list,
                               cl_event* event);
  /// Counts the launches of a replay that the driver has taken.
  void report_unchecked_replay();
  /// Whether the last replay is still running, if the version has such a state. The host learns the answer.
  bool poll_pending();
  [[nodiscard]] cl_command_queue first_queue() const {
    return static_cast<cl_command_queue>(lanes_.front().queue->handle);
  }

 private:
  /// The commands that were recorded for one queue.
  struct Lane {
    std::shared_ptr<shadow::Queue> queue;
    Hold hold;
    std::optional<size_t> floor;  ///< The step that all later ones follow.
    std::vector<size_t> open;     ///< The steps that no barrier is known to follow.
  };

  struct Step {
    RecordedCommand command;
    const char* call;
    report::Stack recorded_at;
    size_t lane;
    std::vector<size_t> after;
  };

  [[nodiscard]] bool suits(std::span<const cl_command_queue> queues) const;
  static cl_int enqueue(const Step& step, const Placement& at);
  cl_int enqueue_all(std::span<const cl_command_queue> queues, cl_uint count, const cl_event* list, cl_event* event);

  CommandBufferVersion version_;
  bool is_for_simultaneous_use_ = false;
  std::atomic<bool> is_finalized_{false};
  int references_ = 1;  ///< Guarded by the lock of the table of recordings.

  // Recursive because some drivers run the program's callbacks inside an enqueue.
  std::recursive_mutex mutex_;
  std::vector<Lane> lanes_;
  std::vector<Step> steps_;
  std::map<SyncPoint, size_t> sync_points_;
  std::map<MutableCommand, size_t> handles_;
  std::string obstacle_;
  Hold last_replay_;  ///< Its event.
};

}  // namespace clsan::interceptors
