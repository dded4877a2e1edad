#include "launch/queue_tracker.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "driver/callback.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "report/reporter.h"
#include "shadow/indirect_access.h"
#include "shadow/parent_pool.h"
#include "shadow/tolerated_views.h"
#include "shadow/visibility.h"

namespace clsan::launch {
namespace {

constexpr size_t kCollectEvery = 256;     // Checkpoints and their launches.
constexpr size_t kLongestBacklog = 1024;  // Launches that are no repeats.
constexpr std::chrono::seconds kTimeoutOfLock{2};
constexpr std::chrono::milliseconds kMoment{200};

constexpr size_t kMostReachable = 64;  // Allocations.

/// What a launch with indirect access may damage beside its arguments. To scan all that is too dear for a steady loop.
std::vector<shadow::Argument> usm_to_scan(const QueueTracker::Planned& planned, const shadow::Context& context) {
  const std::vector<shadow::Usm>& kinds = planned.arguments->reachable;
  if (kinds.empty() || planned.signature->lists_all_accesses) return {};
  if (!planned.twin && planned.plan.is_warm_up) {
    if (auto reachable = shadow::reachable_in(context, kinds, kMostReachable)) return std::move(*reachable);
  }
  shadow::visibility().unscanned_usm_writes = true;
  if (!planned.twin) report::gap(report::Gap::indirect_access, {.kernel = planned.signature->name});
  return {};
}

}  // namespace

QueueTracker::QueueTracker(const shadow::Queue& queue)
    : queue_(static_cast<cl_command_queue>(queue.handle)),
      context_(queue.context),
      out_of_order_(queue.out_of_order),
      resources_(context_->resources),
      device_(queue.device),
      scanner_(context_->on_host ? redzones::make_host_scanner(queue_) : redzones::make_device_scanner(queue)),
      due_at_(kCollectEvery) {}

// A repeat shares the last launch's record, by which its faults are decoded, and each twin numbers its sites anew.
bool QueueTracker::repeats_last(const Planned& planned) const {
  return repeatable_ && !planned.plan.is_recorded_alone && last_ == planned.plan.execution &&
         repeatable_->arguments == planned.arguments && repeatable_->geometry == planned.geometry &&
         repeatable_->scope == report::current_scope() && (!planned.table.table || launches_.ends_with(planned.table));
}

// A twin's faults are told apart by their records, and so are the stacks of launches.
bool QueueTracker::is_steady(const Planned& planned) const {
  return !planned.has_changed && !planned.twin && !planned.plan.keeps_stack && !planned.plan.scans_at_once &&
         !out_of_order_;
}

std::shared_ptr<shadow::Launch> QueueTracker::record_to_share(const Planned& planned) const {
  if (repeats_last(planned)) return repeatable_;
  if (!is_steady(planned) || launches_.size() >= kLongestBacklog) return nullptr;
  return steady_.find(*planned.signature, *planned.arguments, planned.geometry, planned.plan.execution);
}

Launched QueueTracker::launch(const Planned& planned, cl_event* event, FunctionRef<cl_int(cl_event*)> enqueue) {
  const std::lock_guard lock{mutex_};
  const Execution& execution = planned.plan.execution;
  const bool is_spot_check = planned.plan.is_spot_check && !pace_.is_kept_by_waits(position_, progress_->reached());
  if (is_spot_check) blame_is_shared_ |= writers_.have_concurrent();
  const bool is_alone = planned.plan.scans_at_once || (is_spot_check && blame_is_shared_);
  std::shared_ptr<shadow::Launch> launch = record_to_share(planned);
  std::vector<shadow::Argument> reachable;
  std::vector<redzones::Target> targets;
  if (!launch) {
    report::attempt([&] {
      if (!execution.is_safe) {
        reachable = usm_to_scan(planned, *context_);
        targets = redzones::targets_of(*planned.signature, *planned.arguments, reachable);
      }
      checkpoint_before(planned, targets, is_alone);
      launch = make_record(planned);
    });
  }
  if (planned.twin && (!launch || !planned.twin->report_to(*log_, *launch))) return {CL_OUT_OF_RESOURCES};

  // The kernel may crash before the enqueue returns. The signal handler then has to wait for this tracker.
  mark_busy();
  const std::uint64_t period = steady_.period();
  cl_event own_event = nullptr;
  cl_event* const launch_event = event || !out_of_order_ ? event : &own_event;
  const cl_int status = enqueue(launch_event);
  if (status != CL_SUCCESS) return {status, 0};
  const Owned<cl_event> release_own_event{own_event};

  mark_busy();  // A collection inside the enqueue may have found the queue idle.
  last_ = execution;
  last_has_event_ = event != nullptr;
  ++position_;
  if (launch) {
    launch->last_number.store(planned.number, std::memory_order_relaxed);
    report::attempt([&] {
      // The driver may have run a callback inside the enqueue, whose scan has dealt with a shared record's targets.
      if (steady_.period() != period && targets.empty() && !execution.is_safe)
        targets = redzones::targets_of(*planned.signature, *planned.arguments, reachable);
      record(std::move(launch), planned, targets);
      if (is_alone || out_of_order_) scan(out_of_order_ ? *launch_event : nullptr);
    });
  }
  return {status, position_};
}

void QueueTracker::checkpoint_before(const Planned& planned, const std::vector<redzones::Target>& targets,
                                     bool is_alone) {
  const Execution& next = planned.plan.execution;
  if (launches_.size() >= kLongestBacklog || writers_.must_precede(targets, next.is_excluded, is_alone)) {
    scan();
  } else if (is_alone && !next.is_safe) {
    checkpoint({});
  }
  if (out_of_order_) return;
  std::vector<std::shared_ptr<shadow::Memory>> open_to_host;
  for (const redzones::Target& target : targets) {
    if (redzones::Writers::is_only_written_by_host(*target.memory)) open_to_host.push_back(target.share_memory());
  }
  if (!open_to_host.empty()) checkpoint(redzones::Writers::of_host(open_to_host));
}

std::shared_ptr<shadow::Launch> QueueTracker::make_record(const Planned& planned) {
  auto launch = std::make_shared<shadow::Launch>(planned.signature, planned.arguments, planned.geometry,
                                                 planned.plan.keeps_stack ? report::Stack::capture() : report::Stack{},
                                                 planned.number, planned.number);
  if (!planned.twin) return launch;
  if (!log_) log_ = std::make_shared<twins::Log>(*context_, resources_, device_);
  launch->twin = planned.twin->twin();
  launch->serial = twins::Log::take_serial();
  if (planned.table.table) launch->allocations = planned.table.table->numbers;
  launch->performs_bad_accesses = shadow::performs_bad_accesses(*launch->arguments);
  launch->lockstep_width = device_.lockstep_width;
  return launch;
}

void QueueTracker::record(std::shared_ptr<shadow::Launch> launch, const Planned& planned,
                          const std::vector<redzones::Target>& targets) {
  // What is enqueued after the device has died is no suspect.
  if (device_is_dead_) return;
  if (!last_.is_safe) written_at_ = position_;
  if (!targets.empty()) blame_is_shared_ |= writers_.add(launch, targets, {this, out_of_order_, last_.is_excluded});
  if (launch->number == planned.number) {
    is_steady(planned) ? steady_.offer(launch, last_) : steady_.withdraw(*planned.signature);
    repeatable_ = launch;
  }
  // A twin's faults are due when the host has waited for its event, whatever comes after it.
  if (launch != repeatable_ || (launch->twin && last_has_event_)) repeatable_.reset();
  launches_.add({.launch = std::move(launch),
                 .number = planned.number,
                 .position = position_,
                 .results = last_.is_excluded || last_.is_proven ? 0U : 1U,
                 .is_safe = last_.is_safe,
                 .has_changed = planned.has_changed,
                 .table = planned.table});
}

void QueueTracker::scan(cl_event after) {
  if (!writers_.empty() || !launches_.empty()) pace_.count_scan(position_);
  checkpoint(std::exchange(writers_, {}), after);
}

void QueueTracker::checkpoint(redzones::Writers writers, cl_event after) {
  repeatable_.reset();
  steady_.begin_period();
  const bool scans = !writers.empty();
  if (closed_ || device_is_dead_ || context_->device_lost || (!scans && launches_.empty())) return;
  const bool follows_directly =
      out_of_order_ || (commands_being_enqueued_ == 0 && !shadow::visibility().unseen_commands);
  const bool wants_event = follows_directly && last_has_event_ && (scans || launches_.has_twins());

  // The record comes first: once the scan is enqueued, nothing may fail and free it.
  Checkpoint& added = pending_.emplace_back(Checkpoint{.writers = std::move(writers), .position = position_});
  cl_event event = nullptr;
  report::attempt(
      [&] { added.scan = scanner_->enqueue(added.writers.allocations(), after, wants_event ? &event : nullptr); });
  added.event.reset(event);
  if (!added.scan) {
    shadow::parent_pool().drain();  // Damage that is never repaired must not pass to another buffer.
    pending_.pop_back();
    device_is_dead_ = !resources_->device_answers();
    if (device_is_dead_) return;
    report::gap(report::Gap::scan_refused);
    if (scans) checkpoint({}, after);
    return;
  }
  added.launches = std::exchange(launches_, {});
  flushed_ = false;
  busy_ = true;
  unretired_ += std::max<size_t>(added.launches.size(), 1);
  if (unretired_ >= due_at_) due_ = true;
}

std::uint64_t QueueTracker::begin_command() {
  const std::lock_guard lock{mutex_};
  ++commands_being_enqueued_;
  return position_;
}

std::uint64_t QueueTracker::end_command(std::uint64_t begun, bool has_event) {
  const std::lock_guard lock{mutex_};
  --commands_being_enqueued_;
  last_has_event_ = has_event;
  if (has_event && last_.twin) repeatable_.reset();
  return position_++ == begun ? position_ : 0;
}

std::uint64_t QueueTracker::before_wait(Waiter waiter) {
  const std::lock_guard lock{mutex_};
  // A command that another thread is enqueuing leaves the position of the waiter's own unknown.
  scan_for_wait(position_, commands_being_enqueued_ == 0 ? waiter : Waiter::other);
  return position_;
}

void QueueTracker::scan_for_wait(std::uint64_t position, Waiter waiter) {
  repeatable_.reset();
  if (writers_.empty()) {
    if (waiter == Waiter::other && launches_.has_twins() && pace_.allows_wait(position_)) scan();
    return;
  }
  // A later scan would take the memory away from another device, or blame a kernel for what the host has written.
  const bool cannot_wait = writers_.are_open_to_host() || (context_->devices.size() > 1 && !context_->on_host);
  const bool is_scanned_in_place = context_->on_host && waiter == Waiter::host && position >= written_at_;
  if (cannot_wait || (!is_scanned_in_place && pace_.allows_wait(position_))) scan();
}

void QueueTracker::follow(std::uint64_t position, const QueueTracker& other, std::uint64_t position_in_other) {
  if (position != 0 && !out_of_order_ && !other.out_of_order_)
    progress_->follow(position, other.progress_, position_in_other);
}

void QueueTracker::scan_if_written(const shadow::Allocation& allocation) {
  const std::lock_guard lock{mutex_};
  if (writers_.include(allocation)) scan_and_flush();
}

bool QueueTracker::scan_released(const shadow::Allocation& allocation) {
  const std::lock_guard lock{mutex_};
  if (!writers_.include(allocation)) return false;
  const bool can_be_kept = allocation.parent() && !allocation.is_kept_from_pool();
  if (can_be_kept && !pace_.allows_release(allocation.zones.total(), device_.max_allocation)) return true;
  scan_and_flush();
  return false;
}

bool QueueTracker::hasten_last_scans() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock) return false;
  if (writers_.include_released()) scan();
  if (std::ranges::none_of(pending_, &redzones::Writers::include_released, &Checkpoint::writers)) return false;
  return !device_is_dead_ && (closed_ || driver().clFlush(queue_) == CL_SUCCESS);
}

void QueueTracker::scan_for_host(const std::shared_ptr<shadow::Memory>& memory, cl_event after) {
  auto host = redzones::Writers::of_host({memory});
  const std::lock_guard lock{mutex_};
  checkpoint(std::move(host), out_of_order_ ? after : nullptr);
}

Owned<cl_event> QueueTracker::follow_up(std::uint64_t position, Waiter waiter) {
  const std::lock_guard lock{mutex_};
  scan_for_wait(position, position != 0 ? waiter : Waiter::other);
  const auto following = std::ranges::equal_range(pending_, position, {}, &Checkpoint::position);
  cl_event event = nullptr;
  for (const Checkpoint& checkpoint : following) {
    if (checkpoint.event) event = checkpoint.event.get();
  }
  // In order, the scans before the command are over when it is.
  auto sealed = event ? following.end() : following.begin();
  while (sealed != (out_of_order_ ? following.begin() : pending_.begin())) {
    const redzones::Writers& writers = (--sealed)->writers;
    if (writers.are_sealed()) break;
    writers.seal();
  }
  if (!event) return nullptr;
  // Another queue can wait only for what has been flushed.
  flush();
  return share(event);
}

void QueueTracker::seal() {
  const std::lock_guard lock{mutex_};
  if (!out_of_order_) return;
  for (const Checkpoint& checkpoint : pending_) checkpoint.writers.seal();
}

std::uint64_t QueueTracker::position() {
  const std::lock_guard lock{mutex_};
  return position_;
}

bool QueueTracker::awaits(std::uint64_t first, std::uint64_t last) {
  const std::lock_guard lock{mutex_};
  const auto next = std::ranges::lower_bound(pending_, first, {}, &Checkpoint::position);
  return next != pending_.end() && next->position <= last;
}

void QueueTracker::scan_and_flush() {
  const std::lock_guard lock{mutex_};
  scan();
  flush();
}

std::uint64_t QueueTracker::scan_and_flush_all() {
  const std::lock_guard lock{mutex_};
  if (!was_released_) flushed_ = false;
  scan_and_flush();
  return position_;
}

void QueueTracker::scan_before_release() {
  const std::lock_guard lock{mutex_};
  was_released_ = true;
  scan_and_flush();
}

void QueueTracker::renew_log() {
  const std::lock_guard lock{mutex_};
  // Another thread may be reading the log, and then has a copy of the pointer.
  const bool is_in_use = !is_idle() || log_.use_count() > 1;
  if (!log_ || log_->is_empty() || is_in_use || closed_ || context_->device_lost || !context_->may_wait()) return;
  log_ = std::make_shared<twins::Log>(*context_, resources_, device_);
}

void QueueTracker::flush() {
  if (!std::exchange(flushed_, true) && !closed_) driver().clFlush(queue_);
}

void QueueTracker::prepare_for_callbacks(bool for_twins) {
  if (is_prepared_) return;
  const std::lock_guard lock{mutex_};
  if (closed_) return;
  scanner_->prepare();
  if (!log_ && for_twins) log_ = std::make_shared<twins::Log>(*context_, resources_, device_);
  is_prepared_ = true;
}

void QueueTracker::take_finished(Results& results, Backlog::Launches& twins, bool may_scan_in_place) {
  const auto take = [&](const Checkpoint& checkpoint) {
    if (!checkpoint.scan || !checkpoint.scan->done()) return false;
    checkpoint.writers.read(*checkpoint.scan, results.number, results.corruption);
    checkpoint.launches.list_twins(twins);
    return true;
  };
  const std::uint64_t reached = progress_->reached();
  const size_t pending = pending_.size();
  while (!pending_.empty() && take(pending_.front())) pending_.pop_front();
  // A checkpoint behind a failed command never runs, and must not hide those after it.
  if (!pending_.empty() && (out_of_order_ || context_->failed_on_purpose)) std::erase_if(pending_, take);
  if (pending_.size() < pending) advanced_at_ = std::chrono::steady_clock::now();
  for (Checkpoint& checkpoint : pending_) {
    checkpoint.launches.retire(reached, twins);
    if (checkpoint.position >= reached) break;
  }
  launches_.retire(reached, twins);
  if (launches_.empty()) repeatable_.reset();
  if (may_scan_in_place && context_->on_host && !writers_.empty() && reached >= written_at_) {
    repeatable_.reset();
    steady_.begin_period();
    pace_.count_scan(position_);
    std::exchange(writers_, {}).repair(results.number, results.corruption);
  }
}

void QueueTracker::collect(Results& results, Wait wait) {
  if (in_callback) wait = Wait::for_nothing;
  auto lock = wait == Wait::for_all ? std::unique_lock{mutex_} : std::unique_lock{mutex_, std::try_to_lock};
  if (!lock) return;
  auto finished = std::exchange(unread_, {});
  take_finished(results, finished, wait == Wait::for_all);
  if (context_->device_lost) finished.clear();
  busy_ =
      !pending_.empty() || !launches_.empty() || !writers_.empty() || (wait == Wait::for_nothing && !finished.empty());
  unretired_ = 0;
  due_at_ = std::max(kCollectEvery, out_of_order_ ? pending_.size() : 0);
  due_ = false;

  const std::shared_ptr<twins::Log> log = finished.empty() ? nullptr : log_;
  // Reading the log may wait for the driver's thread, which may be in a callback that enqueues here.
  lock.unlock();
  if (!log) return;
  if (log->collect(finished, results.faults, wait != Wait::for_nothing)) {
    const auto is_deep = [](const auto& launch) { return launch->twin->is_deep; };
    std::ranges::copy_if(finished, std::back_inserter(results.deep_launches), is_deep);
    return;
  }
  lock.lock();
  std::ranges::move(unread_, std::back_inserter(finished));
  unread_ = std::move(finished);
  busy_ = true;
}

std::vector<Suspect> QueueTracker::suspects() {
  std::vector<Suspect> suspects;
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return suspects;
  const auto add = [&](const Backlog& launches) {
    if (out_of_order_ || suspects.empty()) launches.list_suspects(progress_->reached(), suspects);
  };
  for (const Checkpoint& checkpoint : pending_) {
    if (checkpoint.scan && !checkpoint.scan->done()) add(checkpoint.launches);
  }
  add(launches_);
  return suspects;
}

Results QueueTracker::peek(bool may_ask_driver) {
  Results seen{.number = counters().collections + 1};
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return seen;
  const auto inspect = [&](const redzones::Writers& writers) {
    if (context_->on_host) writers.inspect(seen.number, seen.corruption);
  };
  // Checkpoints that only mark progress leave earlier launches' memory to the next one that scans.
  bool inspected = false;
  Backlog::Launches twins = unread_;
  launches_.list_twins(twins);
  for (const Checkpoint& checkpoint : pending_) {
    if (!checkpoint.scan) continue;
    checkpoint.launches.list_twins(twins);
    if (checkpoint.scan->done()) {
      checkpoint.writers.read(*checkpoint.scan, seen.number, seen.corruption);
    } else if (!checkpoint.writers.empty() && (!inspected || out_of_order_)) {
      inspect(checkpoint.writers);
      inspected = true;
    }
  }
  if (!inspected) inspect(writers_);
  if (log_) seen.faults = log_->peek(twins, may_ask_driver);
  return seen;
}

Outstanding QueueTracker::outstanding() {
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return {};
  Outstanding all = launches_.outstanding();
  for (const Checkpoint& checkpoint : pending_) all += checkpoint.launches.outstanding();
  return all;
}

Stall QueueTracker::stall() {
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  const auto since = watched_since_.load();
  // The watch's first collection takes the checkpoints that had finished before it.
  if (!lock || advanced_at_ > since + kMoment) return {};
  for (const Checkpoint& checkpoint : pending_) {
    if (!checkpoint.scan || checkpoint.scan->done()) continue;
    if (Stall stall = checkpoint.launches.stall(progress_->reached(), since); stall.launches > 0) return stall;
  }
  return {};
}

bool QueueTracker::abandon_if_locked() {
  if (is_idle() || std::unique_lock{mutex_, kMoment}) return false;
  busy_ = false;
  return true;
}

}  // namespace clsan::launch
