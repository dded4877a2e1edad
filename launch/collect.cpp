#include "launch/collect.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "capture/record/recorder.h"
#include "checks/redzones/blame.h"
#include "checks/twins/findings/report.h"
#include "checks/twins/standing.h"
#include "driver/callback.h"
#include "driver/status.h"
#include "launch/device_fault.h"
#include "launch/trackers.h"
#include "shadow/call.h"
#include "shadow/snapshot.h"

namespace clsan::launch {
namespace {

using Wait = QueueTracker::Wait;

constexpr cl_int kNvidiaUnknownError = -9999;
constexpr std::chrono::seconds kTimeoutOfScans{5};
constexpr std::chrono::seconds kTimeoutOfScansAfterSignal{1};
// The commands may be waiting for a user event that will never be set.
constexpr std::chrono::milliseconds kTimeoutOfScansWithUserEvents{500};

bool is_worth_waiting(const shadow::Context& context, std::chrono::steady_clock::time_point since) {
  const auto waited = std::chrono::steady_clock::now() - since;
  return !context.device_lost &&
         waited < (context.may_await_user_event() ? kTimeoutOfScansWithUserEvents : kTimeoutOfScans);
}

/// Reports the results that `take` gets from trackers.
void collect_and_report(const auto& take) {
  struct Collector {
    Collector() { ++counters().collectors; }
    Collector(const Collector&) = delete;
    ~Collector() { --counters().collectors; }
  };
  const Collector collector;
  Results results{.number = ++counters().collections};
  take(results);
  report_results(std::move(results));
}

/// A wait must deliver the results of its own context. It has no business with the queues that others still use.
void collect_in(const shadow::Context& context) {
  collect_and_report([&](Results& results) {
    for (const auto& tracker : busy_trackers()) {
      const bool is_own = &tracker->context() == &context;
      if (is_own || tracker->is_closed()) tracker->collect(results, is_own ? Wait::for_all : Wait::for_nothing);
    }
  });
  shadow::deliver_snapshots();
  if (capture::is_on) capture::deliver_copies();
}

/// With a context, only its own driver is waited for.
void collect_everywhere(const shadow::Context* own) {
  collect_and_report([&](Results& results) {
    for (const auto& tracker : busy_trackers())
      tracker->collect(results, !own || &tracker->context() == own ? Wait::for_driver : Wait::for_nothing);
  });
  shadow::deliver_snapshots();
  if (capture::is_on) capture::deliver_copies();
}

bool may_mean_dead_device(const shadow::Context& context, cl_int status) {
  if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return !context.failed_on_purpose;
  return status == CL_INVALID_COMMAND_QUEUE || status == CL_OUT_OF_RESOURCES || status == CL_DEVICE_NOT_AVAILABLE ||
         status == kNvidiaUnknownError;
}

void report_dead_device(shadow::Context& context, cl_int status) {
  std::vector<Suspect> suspects;
  for (const auto& tracker : busy_trackers()) {
    if (&tracker->context() == &context) std::ranges::move(tracker->suspects(), std::back_inserter(suspects));
  }
  if (suspects.empty() || context.device_lost.exchange(true)) return;
  report::submit(device_fault({.symptom = fmt::format("{} gave {}", shadow::Call::name(), status_name(status)),
                               .noticed_at = report::Stack::capture()},
                              suspects));
}

void drain_for(std::chrono::milliseconds limit, bool may_ask_driver) {
  const auto start = std::chrono::steady_clock::now();
  const auto is_worth_waiting_for = [&](const std::shared_ptr<QueueTracker>& tracker) {
    return is_worth_waiting(tracker->context(), start) && std::chrono::steady_clock::now() - start < limit;
  };
  for (const auto& tracker : busy_trackers()) {
    tracker->scan_and_flush();
    tracker->begin_last_watch();
  }
  for (int round = 1;; ++round) {
    collect_everywhere(nullptr);
    const auto busy = busy_trackers();
    const auto awaited = std::ranges::find_if(busy, is_worth_waiting_for);
    if (awaited == busy.end()) break;
    shadow::Context& context = (*awaited)->context();
    if (round % 100 == 0 && !context.on_host && context.alive()) after_refusal(context, CL_INVALID_COMMAND_QUEUE);
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  for (const auto& tracker : busy_trackers()) {
    if (!tracker->context().device_lost) report_results(tracker->peek(may_ask_driver));
  }
}

}  // namespace

void report_results(Results results) {
  twins::report_faults(std::move(results.faults));
  for (const auto& launch : results.deep_launches) twins::Standing::of(*launch->signature).is_judged = true;
  redzones::report_corruption(std::move(results.corruption));
}

void collect_results(const shadow::Context* own) noexcept {
  report::attempt([&] { collect_everywhere(own); });
}

void after_wait(shadow::Context& context, cl_int status) noexcept {
  report::attempt([&] { collect_in(context); });
  // A wait can fail on a healthy device too, as for lack of memory or after a user event that the program failed.
  after_refusal(context, status);
}

void after_refusal(shadow::Context& context, cl_int status) noexcept {
  if (!may_mean_dead_device(context, status) || context.device_lost) return;
  report::attempt([&] {
    if (context.resources->device_answers()) return;
    collect_in(context);
    report_dead_device(context, status);
  });
}

bool finish_last_scans() noexcept {
  bool found_any = false;
  if (in_callback) return found_any;
  report::attempt([&] {
    const auto start = std::chrono::steady_clock::now();
    for (const auto& tracker : busy_trackers()) {
      while (is_worth_waiting(tracker->context(), start) && tracker->hasten_last_scans()) {
        found_any = true;
        std::this_thread::sleep_for(std::chrono::milliseconds{1});
        collect_and_report([&](Results& results) { tracker->collect(results, Wait::for_nothing); });
      }
    }
  });
  return found_any;
}

void drain() noexcept {
  const shadow::Call call{"at exit, clFinish"};
  report::attempt([] { drain_for(kTimeoutOfScans, true); });
}

void drain_before_death() noexcept {
  const shadow::Call call{"after the signal, clFinish"};
  report::attempt([] { drain_for(kTimeoutOfScansAfterSignal, false); });
}

void abandon_locked_queues() {
  for (const auto& tracker : all_trackers()) {
    if (tracker->abandon_if_locked()) report::gap(report::Gap::unfinished_launch);
  }
}

void give_up_on_results() noexcept {
  if (capture::is_on) capture::give_up_on_copies();
  report::attempt([] {
    Outstanding lost;
    for (const auto& tracker : all_trackers()) {
      if (!tracker->is_idle() && !tracker->context().device_lost) lost += tracker->outstanding();
    }
    if (lost.launches == 0) return;
    counters().instrumented_launches -= lost.twins;
    // In the other modes, a launch without a twin has been counted already.
    report::gap(report::Gap::unfinished_launch,
                {.launches = uses_twins(config::current()) ? lost.twins : lost.launches});
  });
}

}  // namespace clsan::launch
