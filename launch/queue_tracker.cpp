#include "launch/queue_tracker.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "driver/callback.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "report/reporter.h"

namespace clsan::launch {
namespace {

constexpr size_t kMostUnscanned = 64;  // Allocations; it bounds the searches among them.
constexpr size_t kCollectEvery = 256;  // Checkpoints.
constexpr size_t kMostConcurrent = 8;
constexpr size_t kMostUnmarked = 64;        // Runs.
constexpr size_t kMostUnmarkedTwins = 256;  // Launches.
constexpr std::chrono::seconds kTimeoutOfLock{2};

bool host_may_write_unseen(const shadow::Memory& memory) {
  return memory.memory_type == shadow::MemoryType::svm && (memory.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

/// Stands for a checkpoint that the host's own wait makes needless.
class KnownToHost final : public redzones::Scan {
 public:
  [[nodiscard]] bool done() const override { return *reached; }
  [[nodiscard]] shadow::ZoneChanges changes(size_t /*target*/) const override { return {}; }

  std::shared_ptr<std::atomic<bool>> reached = std::make_shared<std::atomic<bool>>(false);
};

}  // namespace

QueueTracker::QueueTracker(const shadow::Queue& queue)
    : queue_(static_cast<cl_command_queue>(queue.handle)),
      context_(queue.context),
      out_of_order_(queue.out_of_order),
      resources_(context_->resources),
      device_(queue.device),
      scanner_(context_->on_host ? redzones::make_host_scanner(queue_) : redzones::make_device_scanner(queue)),
      pool_(queue),
      due_at_(kCollectEvery) {}

// A repeat shares the last launch's record, by which its faults are decoded, and each twin numbers its sites anew.
bool QueueTracker::repeats_last(const Order& order) const {
  return repeatable_ && repeatable_->arguments == order.arguments && repeatable_->geometry == order.geometry &&
         repeatable_->twin.get() == (order.twin ? order.twin->twin().get() : nullptr) &&
         last_is_proven_ == order.is_proven;
}

QueueTracker::Launched QueueTracker::launch(const Order& order, cl_event* event,
                                            const std::function<cl_int(cl_event*)>& enqueue) {
  const std::lock_guard lock{mutex_};
  const shadow::Signature& signature = *order.signature;
  const bool is_warm_up = signature.launches.load(std::memory_order_relaxed) < kWarmUpLaunches;
  const bool singly = is_warm_up && !order.excluded;
  const bool repeats = !singly && repeats_last(order);
  const bool is_safe = order.is_safe();
  std::shared_ptr<shadow::Launch> launch;
  std::vector<redzones::Target> targets;
  if (!repeats) {
    report::attempt([&] {
      if (!is_safe) targets = redzones::targets_of(signature, *order.arguments);
      launch = prepare(order, targets, singly);
    });
  }
  const shadow::Launch* recorded = repeats ? repeatable_.get() : launch.get();
  if (order.twin && (!recorded || !order.twin->report_to(*log_, recorded->serial))) {
    return {CL_OUT_OF_RESOURCES, 0};
  }

  // The kernel may crash before the enqueue returns. The signal handler then has to wait for this tracker.
  busy_ = true;
  cl_event own_event = nullptr;
  cl_event* const launch_event = event || !out_of_order_ ? event : &own_event;
  const cl_int status = enqueue(launch_event);
  if (status != CL_SUCCESS) return {status, 0};
  const Owned<cl_event> release_own_event{own_event};

  const std::uint64_t number = counters().launches.fetch_add(1, std::memory_order_relaxed) + 1;
  if (is_warm_up) ++signature.launches;
  if (order.excluded) counters().excluded_launches.fetch_add(1, std::memory_order_relaxed);
  last_is_excluded_ = order.excluded;
  last_is_proven_ = order.is_proven;
  if (!order.excluded && !order.is_proven) outstanding_ += {.launches = 1, .twins = order.twin ? 1U : 0U};
  if ((order.twin && !order.excluded) || (order.is_proven && config::current().mode != config::Mode::fast))
    counters().instrumented_launches.fetch_add(1, std::memory_order_relaxed);
  last_has_event_ = event != nullptr;
  ++position_;
  if (repeats) repeatable_->last_number.store(number, std::memory_order_relaxed);
  if (launch) {
    launch->last_number = launch->number = number;
    report::attempt([&] {
      record(launch, std::move(targets));
      runs_are_safe_ &= is_safe;
      if ((singly && (!is_safe || event)) || out_of_order_)
        checkpoint(std::exchange(written_, {}), out_of_order_ ? *launch_event : nullptr);
    });
  }
  return {status, position_};
}

QueueTracker::Written* QueueTracker::find_written(const shadow::Allocation& allocation) {
  const auto found =
      std::ranges::find(written_, &allocation, [](const Written& each) { return each.allocation.get(); });
  return found == written_.end() ? nullptr : &*found;
}

std::shared_ptr<shadow::Launch> QueueTracker::prepare(const Order& order, const std::vector<redzones::Target>& targets,
                                                      bool singly) {
  const shadow::Signature& signature = *order.signature;
  const bool needs_no_marks = (runs_are_safe_ && order.is_safe()) || (last_is_excluded_ && order.excluded);
  const bool starts_a_run = !runs_.empty() && (runs_are_safe_ || runs_.back().last->signature.get() != &signature);
  const auto changes_writer = [&](const redzones::Target& target) {
    const Written* written = find_written(*target.memory->allocation);
    if (written && written->excluded && order.excluded) return false;
    return written && (written->writer->run.last->signature.get() != &signature ||
                       written->writer->memory != target.memory || written->writer->arguments != target.arguments);
  };
  if (written_.size() >= kMostUnscanned || std::ranges::any_of(targets, changes_writer)) {
    checkpoint(std::exchange(written_, {}));
  } else if (twins_.size() >= kMostUnmarkedTwins || (starts_a_run && !needs_no_marks)) {
    checkpoint({});
  }
  for (const redzones::Target& target : targets) {
    if (!host_may_write_unseen(*target.memory) || out_of_order_) continue;
    std::unique_lock lock{target.memory->allocation->mutex};
    const bool only_the_host_wrote = target.memory->allocation->last_writer.expired();
    lock.unlock();
    if (only_the_host_wrote) scan_for_host(target.memory, nullptr);
  }

  auto launch = std::make_shared<shadow::Launch>(
      order.signature, order.arguments, order.geometry,
      singly || report::needs_every_stack() ? report::Stack::capture() : report::Stack{});
  if (!order.twin) return launch;
  if (!log_) log_.emplace(*context_, resources_, device_);
  launch->twin = order.twin->twin();
  launch->serial = ++counters().twin_serials;
  launch->performs_bad_accesses = config::current().perform_bad_accesses;
  return launch;
}

void QueueTracker::record(const std::shared_ptr<shadow::Launch>& launch, std::vector<redzones::Target> targets) {
  // What is enqueued after the device has died is no suspect.
  if (device_is_dead_) return;
  if (runs_.empty() || runs_.back().last->signature != launch->signature) runs_.emplace_back();
  runs_.back().extend(launch);
  if (launch->twin) twins_.push_back(launch);
  if (runs_.size() > kMostUnmarked) runs_.erase(runs_.begin());
  for (redzones::Target& target : targets) {
    auto allocation = target.memory->allocation;
    Written* written = find_written(*allocation);
    if (!written)
      written = &written_.emplace_back(Written{allocation, open_writer(launch, std::move(target)), last_is_excluded_});
    written->writer->run.extend(launch);
  }
  repeatable_ = launch;
}

std::shared_ptr<shadow::Writer> QueueTracker::open_writer(const std::shared_ptr<shadow::Launch>& launch,
                                                          redzones::Target target) {
  auto writer = std::make_shared<shadow::Writer>();
  shadow::Allocation& allocation = *target.memory->allocation;
  writer->memory = std::move(target.memory);
  writer->arguments = std::move(target.arguments);
  writer->as_concurrent = std::make_shared<shadow::ConcurrentWriter>(launch);
  writer->queue = this;

  const std::lock_guard lock{allocation.mutex};
  const auto earlier = std::static_pointer_cast<shadow::Writer>(allocation.last_writer.lock());
  if (earlier && !earlier->sealed && (earlier->queue != this || out_of_order_)) {
    writer->concurrent = earlier->concurrent;
    if (writer->concurrent.size() < kMostConcurrent) writer->concurrent.push_back(earlier->as_concurrent);
    if (earlier->concurrent.size() < kMostConcurrent) earlier->concurrent.push_back(writer->as_concurrent);
  }
  allocation.last_writer = writer;
  return writer;
}

void QueueTracker::checkpoint(std::vector<Written> written, cl_event after) {
  repeatable_.reset();
  if (closed_ || device_is_dead_ || context_->device_lost || (written.empty() && runs_.empty())) return;
  std::vector<shadow::Allocation*> targets;
  targets.reserve(written.size());
  for (const Written& each : written) targets.push_back(each.allocation.get());
  const bool follows_directly = out_of_order_ || (commands_being_enqueued_ == 0 && !shadow::visibility().unseen_commands);
  const bool wants_event = follows_directly && last_has_event_ && (!targets.empty() || !twins_.empty());

  // The record comes first: once the scan is enqueued, nothing may fail and free it.
  Checkpoint& added = pending_.emplace_back(Checkpoint{.written = std::move(written), .position = position_});
  cl_event event = nullptr;
  report::attempt([&] { added.scan = scanner_->enqueue(targets, after, wants_event ? &event : nullptr); });
  added.event.reset(event);
  if (!added.scan) {
    pending_.pop_back();
    device_is_dead_ = !resources_->device_answers();
    if (device_is_dead_) return;
    report::gap(report::Gap::scan_refused);
    if (!targets.empty()) checkpoint({}, after);
    return;
  }
  close_runs(added);
  flushed_ = false;
}

void QueueTracker::close_runs(Checkpoint& at) {
  repeatable_.reset();
  at.runs = std::exchange(runs_, {});
  at.twins = std::exchange(twins_, {});
  at.outstanding = std::exchange(outstanding_, {});
  runs_are_safe_ = true;
  busy_ = true;
  unretired_ += std::max<size_t>(at.twins.size(), 1);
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
  return position_++ == begun ? position_ : 0;
}

void QueueTracker::scan() {
  const std::lock_guard lock{mutex_};
  checkpoint(std::exchange(written_, {}));
}

std::shared_ptr<std::atomic<bool>> QueueTracker::scan_before_finish() {
  const std::lock_guard lock{mutex_};
  if (!written_.empty() || runs_.empty() || device_is_dead_) {
    scan();
    return nullptr;
  }
  auto known = std::make_unique<KnownToHost>();
  auto reached = known->reached;
  close_runs(pending_.emplace_back(Checkpoint{.scan = std::move(known), .position = position_}));
  return reached;
}

void QueueTracker::scan_if_written(const shadow::Allocation& allocation) {
  const std::lock_guard lock{mutex_};
  if (find_written(allocation)) scan_and_flush();
}

void QueueTracker::scan_for_host(const std::shared_ptr<shadow::Memory>& memory, cl_event after) {
  auto writer = std::make_shared<shadow::Writer>();
  writer->memory = memory;
  writer->host_stack = report::Stack::capture();
  const std::lock_guard lock{mutex_};
  checkpoint({{memory->allocation, std::move(writer)}}, out_of_order_ ? after : nullptr);
}

Owned<cl_event> QueueTracker::follow_up(std::uint64_t position) {
  const std::lock_guard lock{mutex_};
  if (!written_.empty() || !twins_.empty()) scan();
  const auto following = std::ranges::equal_range(pending_, position, {}, &Checkpoint::position);
  cl_event event = nullptr;
  for (const Checkpoint& checkpoint : following) {
    if (checkpoint.event) event = checkpoint.event.get();
  }
  if (!event) return nullptr;
  for (auto sealed = following.end(); sealed != (out_of_order_ ? following.begin() : pending_.begin());) {
    const auto& written = (--sealed)->written;
    if (!written.empty() && written.front().writer->sealed) break;
    for (const Written& each : written) each.writer->sealed = true;
  }
  // Another queue can wait only for what has been flushed.
  flush();
  return share(event);
}

void QueueTracker::seal() {
  const std::lock_guard lock{mutex_};
  if (!out_of_order_) return;
  for (auto checkpoint = pending_.rbegin(); checkpoint != pending_.rend(); ++checkpoint) {
    for (const Written& each : checkpoint->written) each.writer->sealed = true;
  }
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

void QueueTracker::flush() {
  if (!std::exchange(flushed_, true) && !closed_) driver().clFlush(queue_);
}

void QueueTracker::add_corruption(const Written& written, const shadow::ZoneChanges& changes, Results& results) {
  const shadow::Writer& writer = *written.writer;
  if (changes.before.count == 0 && changes.after.count == 0) {
    if (writer.as_concurrent) writer.as_concurrent->cleared_in = results.number;
    return;
  }
  redzones::Corruption& corruption = results.corruption.emplace_back(redzones::Corruption{
      writer.run, writer.host_stack, writer.memory, writer.arguments, {}, changes, written.allocation->zones.width});
  const std::lock_guard lock{written.allocation->mutex};
  for (const auto& other : writer.concurrent) {
    // One that was clean before this scan finished cannot have had its damage repaired by it.
    if (other->cleared_in >= results.number) corruption.concurrent.push_back(other->launch);
  }
}

void QueueTracker::add_corruption(const Checkpoint& done, Results& results) {
  for (size_t i = 0; i < done.written.size(); ++i) add_corruption(done.written[i], done.scan->changes(i), results);
}

void QueueTracker::prepare_for_callbacks() {
  if (is_prepared_) return;
  const std::lock_guard lock{mutex_};
  if (closed_) return;
  scanner_->prepare();
  if (!log_ && config::current().mode != config::Mode::fast) log_.emplace(*context_, resources_, device_);
  is_prepared_ = true;
}

void QueueTracker::collect(Results& results, Wait wait) {
  if (in_callback) wait = Wait::for_nothing;
  auto lock = wait == Wait::for_all ? std::unique_lock{mutex_} : std::unique_lock{mutex_, std::try_to_lock};
  if (!lock) return;
  const auto is_done = [](const Checkpoint& checkpoint) { return checkpoint.scan && checkpoint.scan->done(); };
  auto finished = std::exchange(unread_, {});
  const auto take = [&](const Checkpoint& checkpoint) {
    if (!is_done(checkpoint)) return false;
    add_corruption(checkpoint, results);
    finished.insert(finished.end(), checkpoint.twins.begin(), checkpoint.twins.end());
    return true;
  };
  while (!pending_.empty() && take(pending_.front())) pending_.pop_front();
  // A checkpoint behind a failed command never runs, and must not hide those after it.
  if (!pending_.empty() && (out_of_order_ || context_->failed_on_purpose)) std::erase_if(pending_, take);
  if (context_->device_lost) finished.clear();
  busy_ = !pending_.empty() || !runs_.empty() || !written_.empty() || (wait == Wait::for_nothing && !finished.empty());
  unretired_ = 0;
  due_at_ = std::max(kCollectEvery, out_of_order_ ? pending_.size() : 0);
  due_ = false;

  // Reading the log may wait for the driver's thread, which may be in a callback that enqueues here.
  lock.unlock();
  if (finished.empty() || log_->collect(finished, results.bad_accesses, wait != Wait::for_nothing)) return;
  lock.lock();
  std::ranges::move(unread_, std::back_inserter(finished));
  unread_ = std::move(finished);
  busy_ = true;
}

std::vector<shadow::LaunchRange> QueueTracker::suspects() {
  std::vector<shadow::LaunchRange> runs;
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return runs;
  const auto add = [&](const std::vector<shadow::LaunchRange>& more) {
    if (out_of_order_ || runs.empty()) std::ranges::copy(more, std::back_inserter(runs));
  };
  for (const Checkpoint& checkpoint : pending_) {
    if (checkpoint.scan && !checkpoint.scan->done()) add(checkpoint.runs);
  }
  add(runs_);
  return runs;
}

Results QueueTracker::peek(bool may_ask_driver) {
  Results seen{.number = counters().collections + 1};
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return seen;
  const auto inspect = [&](const std::vector<Written>& all) {
    if (!context_->on_host) return;
    for (const Written& written : all) {
      add_corruption(written, written.allocation->zones.inspect(written.allocation->block()), seen);
    }
  };
  // Checkpoints that only mark progress leave earlier launches' memory to the next one that scans.
  bool inspected = false;
  std::vector<std::shared_ptr<const shadow::Launch>> twins = twins_;
  std::ranges::copy(unread_, std::back_inserter(twins));
  for (const Checkpoint& checkpoint : pending_) {
    if (!checkpoint.scan) continue;
    std::ranges::copy(checkpoint.twins, std::back_inserter(twins));
    if (checkpoint.scan->done()) {
      add_corruption(checkpoint, seen);
    } else if (!checkpoint.written.empty() && (!inspected || out_of_order_)) {
      inspect(checkpoint.written);
      inspected = true;
    }
  }
  if (!inspected) inspect(written_);
  if (log_) seen.bad_accesses = log_->peek(twins, may_ask_driver);
  return seen;
}

Outstanding QueueTracker::outstanding() {
  const std::unique_lock lock{mutex_, kTimeoutOfLock};
  if (!lock) return {};
  Outstanding all = outstanding_;
  for (const Checkpoint& checkpoint : pending_) all += checkpoint.outstanding;
  return all;
}

}  // namespace clsan::launch
