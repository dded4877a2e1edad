#include "launch/run.h"

#include "capture/record/recorder.h"
#include "checks/dependencies/check.h"
#include "checks/redzones/blame.h"
#include "checks/redzones/stand_ins.h"
#include "checks/twins/shadow_memory/full_bitmaps.h"
#include "checks/twins/shadow_memory/pool.h"
#include "driver/status.h"
#include "launch/callbacks.h"
#include "launch/collect.h"
#include "launch/kernel_twins.h"
#include "launch/monitor.h"
#include "launch/trackers.h"
#include "report/attempt.h"
#include "report/filter.h"
#include "shadow/check.h"
#include "shadow/mirror.h"
#include "shadow/pooled_block.h"
#include "shadow/tolerated_views.h"
#include "shadow/visibility.h"

namespace clsan::launch {
namespace {

using report::Gap;
using shadow::Kernel;

void (*before_warm_up_launch)(const shadow::Queue&) = nullptr;

/// Of a signature.
struct LastChange : shadow::State {
  std::atomic<std::uint64_t> after_launches{0};
};

KernelHistory take_history(Kernel& kernel, const shadow::Geometry& geometry) {
  const size_t shape = geometry.fingerprint();
  const bool has_changed = kernel.has_new_arguments || kernel.last_shape.load(std::memory_order_relaxed) != shape;
  const std::uint64_t launches = kernel.signature->launches.load(std::memory_order_relaxed);
  std::uint64_t changed_after = launches;
  if (has_changed) {
    changed_after = kernel.signature->state<LastChange>().after_launches.exchange(launches, std::memory_order_relaxed);
    kernel.last_shape = shape;
    kernel.has_new_arguments = false;
  }
  return {launches, has_changed, launches - std::min(changed_after, launches),
          redzones::is_suspected(*kernel.signature)};
}

void count(const LaunchPlan& plan, const shadow::Signature& signature) {
  counters().launches.fetch_add(1, std::memory_order_relaxed);
  signature.launches.fetch_add(1, std::memory_order_relaxed);
  if (plan.execution.is_excluded) counters().excluded_launches.fetch_add(1, std::memory_order_relaxed);
  if (plan.is_trusted) counters().trusted_launches.fetch_add(1, std::memory_order_relaxed);
  if (plan.counts_as_instrumented) counters().instrumented_launches.fetch_add(1, std::memory_order_relaxed);
}

void report_gap(const LaunchPlan& plan, const std::string& kernel) {
  const bool is_about_state = plan.gap == Gap::split_state || plan.gap == Gap::excluded_with_state;
  // A note about an excluded kernel is left out, and these two matter for it too.
  report::gap(*plan.gap, is_about_state ? report::Occurrence{.values = {kernel}}
                                        : report::Occurrence{.kernel = kernel, .values = {plan.reason}, .launches = 1});
}

class Runner {
 public:
  Runner(shadow::Command& command, Kernel& kernel, const shadow::Geometry& geometry, Number& number,
         const Enqueue& enqueue)
      : command_(command),
        kernel_(kernel),
        geometry_(geometry),
        enqueue_(enqueue),
        queue_(*command.queue),
        number_(number),
        has_plain_arguments_(kernel.has_plain_arguments()),
        twins_(kernel, queue_.device, geometry) {}

  Launched run() {
    const LaunchRequest request = make_request();
    const KernelHistory history = take_history(kernel_, geometry_);
    for (;;) {
      const LaunchPlan plan = plan_launch(request, history, twins_, config::current());
      if (const cl_int refusal = announce(plan, history)) return {refusal};
      if (plan.is_trusted) report::attempt([&] { twins_.repeat()->mark_writes(command_); });
      const std::optional<Launched> launched = plan.execution.twin ? run_twin(plan) : run_original(plan);
      if (!launched) continue;
      // If the driver refuses the original too, the launch is at fault and not the twin.
      if (number_.is_used && plan.gap) report::attempt([&] { report_gap(plan, kernel_.signature->name); });
      return *launched;
    }
  }

  void run_as_routine() {
    const KernelHistory history{.launches = kernel_.signature->launches.load(std::memory_order_relaxed),
                                .has_changed = false,
                                .is_suspected = redzones::is_suspected(*kernel_.signature)};
    const LaunchPlan plan = plan_launch(make_request(), history, twins_, config::current());
    if (plan.keeps_stack || plan.gap) return;
    describe(plan, history);
    dependencies::FollowedCommand followed;
    followed.before(command_);
    // What follows from a refusal is left to run(), which can make room first.
    Launched launched;
    plan.execution.twin ? void(enqueue_twin(plan, launched)) : void(run_original(plan));
    if (number_.is_used) followed.after(command_, CL_SUCCESS);
  }

 private:
  [[nodiscard]] LaunchRequest make_request() const {
    const bool has_all_arguments = has_plain_arguments_ || kernel_.arguments->are_all_set();
    return {.signature = *kernel_.signature,
            .geometry = geometry_,
            .number = number_.value,
            .is_on_cpu = queue_.device.is_cpu,
            .is_excluded = report::is_excluded(kernel_.signature->name),
            .has_all_arguments = has_all_arguments,
            .has_unseen_arguments =
                shadow::visibility().unseen_arguments || (!has_all_arguments && kernel_.arguments->has_unseen()),
            .has_event = command_.event != nullptr,
            .needs_stack = report::needs_every_stack() || report::is_replaying(),
            .performs_bad_accesses = shadow::performs_bad_accesses(*kernel_.arguments),
            .is_captured = number_.is_captured};
  }

  cl_int announce(const LaunchPlan& plan, const KernelHistory& history) {
    describe(plan, history);
    if (plan.guards_process && before_warm_up_launch) report::attempt([&] { before_warm_up_launch(queue_); });
    return shadow::checks().before(command_);
  }

  void describe(const LaunchPlan& plan, const KernelHistory& history) {
    const Execution& execution = plan.execution;
    if (!execution.twin) twins_.unlock();
    command_.launch.emplace(shadow::LaunchDetails{.kernel = kernel_,
                                                  .geometry = geometry_,
                                                  .number = number_.value,
                                                  .is_excluded = execution.is_excluded,
                                                  .is_warm_up = plan.is_warm_up,
                                                  .has_changed = history.has_changed,
                                                  .compares_with_source = plan.compares_with_source,
                                                  .has_exact_bounds = execution.twin || execution.is_proven,
                                                  .is_safe = execution.is_safe,
                                                  .records_writes = plan.records_writes,
                                                  .is_stopgap = plan.is_stopgap});
  }

  /// `twin` is null for the program's own kernel.
  Launched track(const LaunchPlan& plan, const std::shared_ptr<shadow::Arguments>& arguments, twins::TwinKernel* twin,
                 cl_event* event, const twins::TableLease& table = {}) {
    const auto enqueue = [&](cl_event* out) {
      const cl_int status = enqueue_(twin ? twin->handle() : static_cast<cl_kernel>(kernel_.handle), out);
      number_.is_used = status == CL_SUCCESS;
      if (number_.is_used) count(plan, *kernel_.signature);
      return status;
    };
    return tracker_of(queue_).launch(
        {plan, kernel_.signature, arguments, geometry_, number_.value, command_.launch->has_changed, twin, table},
        event, enqueue);
  }

  Launched run_original(const LaunchPlan& plan) {
    if (!plan.uses_stand_ins || has_plain_arguments_) return track(plan, kernel_.arguments, nullptr, command_.event);
    redzones::StandIns stand_ins{kernel_, queue_, plan.objection_to_stand_ins};
    if (!stand_ins.empty()) stand_ins.put_in(command_.waits.count(), command_.waits.list());
    if (stand_ins.empty()) return track(plan, kernel_.arguments, nullptr, command_.event);

    // Stand-ins are kept until their scan, and each launch may bring new ones.
    LaunchPlan alone = plan;
    alone.scans_at_once = true;
    // The program's event is that of the last copy back, and is timed by the launch.
    cl_event event = nullptr;
    const Launched launched = track(alone, stand_ins.arguments(), nullptr, command_.event ? &event : nullptr);
    if (launched.status != CL_SUCCESS) return launched;
    command_.timed_by.reset(event);
    if (event) command_.stands_for = query<cl_command_type>(driver().clGetEventInfo, event, CL_EVENT_COMMAND_TYPE);
    QueueTracker& tracker = tracker_of(queue_);
    const std::uint64_t begun = tracker.begin_command();
    const cl_int status = stand_ins.copy_back(command_.event);
    return {status, tracker.end_command(begun, command_.event != nullptr)};
  }

  /// Leaves `launched` alone unless it gets as far as the driver.
  twins::Refusal enqueue_twin(const LaunchPlan& plan, Launched& launched) try {
    const twins::TwinBuild& build = *plan.execution.twin;
    twins::TwinKernel* twin = nullptr;
    twins::ShadowPool::Lease lease;
    twins::Refusal refusal = twins_.bind(build, twin);
    if (!refusal && build.is_deep && !build.only_kernel.empty()) twins::look_for_full_bitmaps(command_);
    if (!refusal && build.is_deep) refusal = twins::ShadowPool::of(queue_).prepare(*twin, kernel_, geometry_, lease);
    if (!refusal && twin->facts().takes_allocations) {
      if (!build.is_deep) lease.table = twins::lease_table(kernel_);
      refusal = twin->use_allocations(lease.table.table);
    }
    if (refusal) return refusal;
    twins::Repeat* const repeat = build.is_deep ? twins_.repeat() : nullptr;
    if (repeat) report::attempt([&] { repeat->before_deep_twin(command_, *twin); });
    launched = track(plan, kernel_.arguments, twin, command_.event, lease.table);
    if (repeat && launched.status == CL_SUCCESS) report::attempt([&] { repeat->after_deep_twin(command_, *twin); });
    if (launched.status == CL_SUCCESS) return std::nullopt;
    return (plan.has_state ? "the driver gave " : "it does not fit the device, which gave ") +
           status_name(launched.status);
  } catch (const std::exception& failure) {
    return failure.what();
  }

  /// Nothing if another plan is to be tried.
  std::optional<Launched> run_twin(const LaunchPlan& plan) {
    Launched launched{CL_OUT_OF_RESOURCES};
    twins::Refusal refusal = enqueue_twin(plan, launched);
    if (!refusal) return launched;
    if (plan.has_state) {
      report::attempt([&] { report::gap(Gap::state_holder_refused, {.values = {kernel_.signature->name, *refusal}}); });
      return launched;
    }
    twins_.refuse(*plan.execution.twin, std::move(*refusal));
    return std::nullopt;
  }

  shadow::Command& command_;
  Kernel& kernel_;
  const shadow::Geometry& geometry_;
  const Enqueue& enqueue_;
  const shadow::Queue& queue_;
  Number& number_;
  const bool has_plain_arguments_;
  KernelTwins twins_;
};

}  // namespace

void prepare_kernel(const Kernel& kernel) noexcept {
  if (uses_twins(config::current()))
    report::attempt([&] {
      twins::ProgramTwins::of(*kernel.program)->kernel_created(*kernel.signature, uses_deep_twins(config::current()));
    });
  prepare_for_callbacks(kernel);
}

Number::Number() : value(counters().numbers.fetch_add(1, std::memory_order_relaxed) + 1) {}

Number::~Number() {
  std::uint64_t last = value;
  if (!is_used) counters().numbers.compare_exchange_strong(last, value - 1, std::memory_order_relaxed);
}

Launched run(shadow::Command& command, Kernel& kernel, const shadow::Geometry& geometry, Number& number,
             const Enqueue& enqueue) {
  return Runner{command, kernel, geometry, number, enqueue}.run();
}

bool has_routine_launches() {
  const config::Options& options = config::current();
  return !shadow::checks().need_routine_launches() && !uses_deep_twins(options) && !LaunchMonitor::is_on(options) &&
         !capture::is_on && !shadow::has_pools.load(std::memory_order_relaxed) && !shadow::Mirror::any_is_open();
}

bool may_be_routine(const Kernel& kernel, const shadow::Geometry& geometry) {
  return !kernel.has_new_arguments && kernel.met_scope.is_done() &&
         is_past_warm_up(kernel.signature->launches.load(std::memory_order_relaxed)) &&
         kernel.last_shape.load(std::memory_order_relaxed) == geometry.fingerprint() && kernel.has_plain_arguments();
}

[[gnu::flatten]] bool run_routine(shadow::Command& command, Kernel& kernel, const shadow::Geometry& geometry,
                                  const Enqueue& enqueue) noexcept {
  Number number;
  report::attempt([&] { Runner{command, kernel, geometry, number, enqueue}.run_as_routine(); });
  if (number.is_used && tracker_of(*command.queue).is_due()) collect_results(command.queue->context.get());
  return number.is_used;
}

void report_unseen_launch(const Kernel* kernel) noexcept {
  count_unchecked_launches(1);
  report::gap(Gap::unseen_launch, {.launches = 1});
  if (kernel) report::attempt([&] { report_if_state_is_split(*kernel); });
}

void report_if_state_is_split(const Kernel& kernel) {
  if (kernel.signature->has_state && twins::ProgramTwins::of(*kernel.program)->has_state_in_twin())
    report::gap(Gap::split_state, {.values = {kernel.signature->name}});
}

void call_before_warm_up_launches(void (*prepare)(const shadow::Queue& queue)) { before_warm_up_launch = prepare; }

}  // namespace clsan::launch
