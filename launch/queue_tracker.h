#pragma once

#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "checks/redzones/writers.h"
#include "checks/twins/kernel.h"
#include "checks/twins/log.h"
#include "launch/backlog.h"
#include "launch/plan.h"
#include "launch/progress.h"
#include "launch/scan_pace.h"
#include "launch/steady_launches.h"
#include "support/function_ref.h"

namespace clsan::launch {

struct Launched {
  cl_int status = CL_SUCCESS;
  std::uint64_t position = 0;  ///< In its queue, from 1; 0 when unknown.
};

/// What finished scans found.
struct Results {
  std::uint64_t number = 0;
  std::vector<redzones::Corruption> corruption;
  std::vector<twins::FaultRecord> faults;
  Backlog::Launches deep_launches;  ///< Those whose faults are all among these.
};

/// Who waits for a command, which decides what clsan learns from the wait.
enum class Waiter : std::uint8_t {
  host,   ///< It then knows that all up to the command has finished.
  queue,  ///< An in-order one, which passes that on when the host waits for it.
  other,
};

/// Follows one queue: which launches may have written to which red zones, and how far the device has got.
///
/// It enqueues checkpoints between the program's commands. A checkpoint marks progress and may scan; one comes on each
/// side of a launch that is followed closely, and now and then at a wait or a release. It never blocks.
class QueueTracker {
 public:
  explicit QueueTracker(const shadow::Queue& queue);

  struct Planned {
    const LaunchPlan& plan;
    const std::shared_ptr<const shadow::Signature>& signature;
    const std::shared_ptr<shadow::Arguments>& arguments;
    const shadow::Geometry& geometry;
    std::uint64_t number;
    bool has_changed;
    twins::TwinKernel* twin;  ///< Of the plan's build, if it has one.
    const twins::TableLease& table;
  };
  /// Calls `enqueue` with the place for the launch's event, and records the launch if that succeeds.
  Launched launch(const Planned& planned, cl_event* event, FunctionRef<cl_int(cl_event*)> enqueue);

  /// Brackets any other command. The result is its position, or 0 if another thread's command makes that unknown.
  std::uint64_t begin_command();
  std::uint64_t end_command(std::uint64_t begun, bool has_event);

  /// To be called before a wait for everything so far. Returns the position of the last command.
  std::uint64_t before_wait(Waiter waiter);
  /// Tells that a wait has shown the command at the position to be complete.
  void reach(std::uint64_t position) noexcept {
    if (!out_of_order_) progress_->reach(position);
  }
  /// Tells that the command at `position` waits for one in another queue.
  void follow(std::uint64_t position, const QueueTracker& other, std::uint64_t position_in_other);

  void scan_if_written(const shadow::Allocation& allocation);
  /// The same at the allocation's end. True if the scan is put off, and so still needs the parent.
  bool scan_released(const shadow::Allocation& allocation);
  /// Sees to it that the device gets to the scans of released memory, and tells whether any is yet to be collected.
  /// It gives false if the device is dead, or another thread has the tracker.
  bool hasten_last_scans();
  /// Scans memory that only the host can have corrupted, after the optional event.
  void scan_for_host(const std::shared_ptr<shadow::Memory>& memory, cl_event after);

  /// An event for the scan of what the command at `position` and those before it wrote, if there is such a scan that
  /// waits for nothing more than that command does.
  Owned<cl_event> follow_up(std::uint64_t position, Waiter waiter);
  /// Tells that a barrier orders everything so far before everything to come.
  void seal();

  /// The position of the last command so far.
  std::uint64_t position();
  /// Whether results are still to come from a checkpoint at these positions.
  bool awaits(std::uint64_t first, std::uint64_t last);

  /// Scans what is left and sees to it that the device gets there.
  void scan_and_flush();
  /// The same, and it flushes the program's own commands too. Returns the position of the last one.
  std::uint64_t scan_and_flush_all();
  /// To be called before the program's last release, after which the driver may free the queue.
  void scan_before_release();
  /// The log has few entries and never frees one, so each scope gets an empty log if no twin is using the old one.
  void renew_log();
  /// Tells that the queue is gone.
  void close() { closed_ = true; }

  /// Does now whatever a launch would have to build or wait for.
  void prepare_for_callbacks(bool for_twins);

  /// What a collection may wait for. Results that would take more are left for later.
  enum class Wait : std::uint8_t {
    for_nothing,
    for_driver,  ///< To read the log of faults, which it may put off until a running launch has ended.
    for_all,     ///< Also for another thread, which has the tracker for as long as the driver takes over an enqueue.
  };
  /// Takes the results of the scans that have finished.
  void collect(Results& results, Wait wait);
  [[nodiscard]] bool is_idle() const { return !busy_.load(std::memory_order_relaxed); }
  [[nodiscard]] bool is_closed() const { return closed_; }
  /// Whether so many results wait that it is time to collect without a wait.
  [[nodiscard]] bool is_due() const { return due_.load(std::memory_order_relaxed); }

  /// Makes the tracker pass for idle if another thread keeps it locked, and tells whether it did.
  bool abandon_if_locked();
  /// Tells that the process is ending, and that collections will now follow each other closely.
  void begin_last_watch() { watched_since_ = std::chrono::steady_clock::now(); }

  // These four give up and return nothing if another thread keeps the tracker locked, as one may after a crash.

  /// The launches that may be running.
  std::vector<Suspect> suspects();
  /// What the launches that collect() has not dealt with have hit so far, as far as it can be seen.
  Results peek(bool may_ask_driver);
  Outstanding outstanding();
  /// What the queue was stuck at when the last watch began. It is empty if the queue has moved since.
  Stall stall();

  [[nodiscard]] shadow::Context& context() const { return *context_; }
  [[nodiscard]] bool uses(const ContextResources* resources) const { return resources == resources_.get(); }
  [[nodiscard]] const Device& device() const { return device_; }

  std::atomic<std::uint64_t> given_up_to{0};  ///< The last position for which the program's clsan_wait timed out.

 private:
  struct Checkpoint {
    Backlog launches;  ///< Since the checkpoint before.
    redzones::Writers writers;
    std::unique_ptr<redzones::Scan> scan;
    std::uint64_t position = 0;
    Owned<cl_event> event;  ///< Only if it comes straight after the command at `position`.
  };

  [[nodiscard]] bool repeats_last(const Planned& planned) const;
  [[nodiscard]] bool is_steady(const Planned& planned) const;
  [[nodiscard]] std::shared_ptr<shadow::Launch> record_to_share(const Planned& planned) const;
  void checkpoint_before(const Planned& planned, const std::vector<redzones::Target>& targets, bool is_alone);
  std::shared_ptr<shadow::Launch> make_record(const Planned& planned);
  void record(std::shared_ptr<shadow::Launch> launch, const Planned& planned,
              const std::vector<redzones::Target>& targets);
  void scan(cl_event after = nullptr);
  void scan_for_wait(std::uint64_t position, Waiter waiter);
  void checkpoint(redzones::Writers writers, cl_event after = nullptr);
  void take_finished(Results& results, Backlog::Launches& twins, bool may_scan_in_place);
  void flush();
  void mark_busy() { busy_.store(true, std::memory_order_release); }

  cl_command_queue queue_;
  std::shared_ptr<shadow::Context> context_;
  const bool out_of_order_;
  std::shared_ptr<ContextResources> resources_;
  Device device_;
  std::unique_ptr<redzones::Scanner> scanner_;
  const std::shared_ptr<Progress> progress_ = std::make_shared<Progress>();
  std::shared_ptr<twins::Log> log_;  ///< A copy of the pointer may be used without the lock.

  // Recursive because some drivers run the program's callbacks inside an enqueue.
  RankedMutex<LockRank::queue_tracker, std::recursive_timed_mutex> mutex_;
  std::shared_ptr<shadow::Launch> repeatable_;  ///< The last launch, if no checkpoint or wait came after it.
  SteadyLaunches steady_;
  Backlog launches_;          ///< Since the last checkpoint.
  Backlog::Launches unread_;  ///< Finished twins whose faults are still in the log.
  Execution last_;
  bool device_is_dead_ = false;
  bool was_released_ = false;
  redzones::Writers writers_;     ///< Since their last scan.
  std::uint64_t written_at_ = 0;  ///< The position of the last launch among them.
  bool blame_is_shared_ = false;  ///< Some allocation has had several suspects at once.
  ScanPace pace_;
  std::deque<Checkpoint> pending_;
  size_t unretired_ = 0;  ///< Checkpoints and their launches since the last collection.
  size_t due_at_ = 0;
  std::uint64_t position_ = 0;
  int commands_being_enqueued_ = 0;
  bool last_has_event_ = false;
  bool flushed_ = true;                                ///< Since the last checkpoint.
  std::chrono::steady_clock::time_point advanced_at_;  ///< When a checkpoint was last seen to have finished.
  std::atomic<std::chrono::steady_clock::time_point> watched_since_;
  std::atomic<bool> busy_{false};
  std::atomic<bool> due_{false};
  std::atomic<bool> closed_{false};
  std::atomic<bool> is_prepared_{false};
};

}  // namespace clsan::launch
