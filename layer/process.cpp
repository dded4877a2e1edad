#include "layer/process.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "capture/record/recorder.h"
#include "checks/api/failed_calls.h"
#include "checks/api/leak.h"
#include "interceptors/track.h"
#include "launch/collect.h"
#include "launch/run.h"
#include "launch/trackers.h"
#include "launch/wait.h"
#include "launch/watchdog.h"
#include "layer/ending_thread.h"
#include "layer/fatal_signals.h"
#include "layer/interrupts.h"
#include "layer/python_interrupt.h"
#include "programs/background_build.h"
#include "programs/builders.h"
#include "report/attempt.h"
#include "shadow/objects.h"
#include "shadow/parent_pool.h"
#include "shadow/usage.h"

namespace clsan::layer {
namespace {

constinit std::atomic<bool> started{false};
constinit std::atomic<bool> has_left_driver{false};
// A forked child has the parent's records, but not the driver's threads or the duty to release anything.
constinit bool is_forked = false;
constinit report::Totals before_fork;

report::Totals totals() {
  const shadow::Usage peak = shadow::peak_usage();
  return {launch::counters().launches - before_fork.launches,
          launch::counters().instrumented_launches - before_fork.launches_instrumented,
          launch::counters().excluded_launches - before_fork.launches_excluded,
          peak.bytes,
          peak.objects,
          launch::counters().trusted_launches - before_fork.launches_trusted};
}

void after_fork_in_child() {
  is_forked = true;
  launch::counters().collectors = 0;
  before_fork = {.launches = launch::counters().launches,
                 .launches_instrumented = launch::counters().instrumented_launches,
                 .launches_excluded = launch::counters().excluded_launches,
                 .launches_trusted = launch::counters().trusted_launches};
}

/// exit() runs the destructors of its thread's variables first, while the driver's static objects are all intact.
struct FirstAtExit {
  ~FirstAtExit() { leave_driver(); }
};

/// A CPU driver's LLVM puts its handlers in front when it starts, and later restores what it found. So clsan's must be
/// there first. Elsewhere they step aside until a launch, for libraries that take only signals that nobody has.
void after_new_context() {
  keep_ending_thread();
  catch_aborts();
  if (launch::counters().launches == 0) release_interrupts();
}

void before_warm_up_launch(const shadow::Queue& queue) {
  has_left_driver = false;
  catch_fatal_signals(queue.device);
  if (config::current().handle_signals) keep_ending_thread();
  if (launch::counters().launches == 0) catch_interrupts();
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local const FirstAtExit sentinel;
  }
  // For an exit from another thread. Registered now, it runs before the handlers that the driver has registered.
  [[maybe_unused]] static const int registered = std::atexit(leave_driver);
}

void report_leaks() {
  if (!config::current().leaks) return;
  for (const report::Finding& finding : api::leaks(shadow::live_objects(), launch::counters().launches))
    report::submit(finding);
}

void last_at_exit(int status, void* /*unused*/) {
  yield_to_fatal_signal();
  if (is_forked && totals().launches == 0 && !report::failed()) return;
  if ((status & 0xFF) != 0) return end_badly({Ending::Cause::failure, status & 0xFF});
  if (!is_forked) {
    launch::give_up_on_results();
    if (report::failed()) report::attempt(api::report_null_arguments);
    report::attempt(report_leaks);
  }
  summarize();
  if (!report::failed() || config::current().error_exitcode == 0) return;
  std::ignore = std::fflush(nullptr);
  _exit(config::current().error_exitcode);
}

// Other libraries' destructors may still release objects. A handler registered now runs after all of them.
[[gnu::destructor]] void queue_last_at_exit() {
  if (started) on_exit(last_at_exit, nullptr);
}

}  // namespace

void start_process() {
  if (started) return;
  report::start(config::from_environment());
  report::take_totals_from(totals);
  capture::start(launch::wait_for_results);
  pthread_atfork(nullptr, nullptr, after_fork_in_child);
  launch::call_before_warm_up_launches(before_warm_up_launch);
  shadow::call_to_make_room([]() noexcept {
    const bool had_builders = programs::dismiss_builders();
    return launch::finish_last_scans() || had_builders;
  });
  if (config::current().handle_signals) {
    keep_ending_thread();
    catch_crashes();
    catch_interrupts();
    follow_python_interrupts();
    interceptors::call_after_new_contexts(after_new_context);
  }
  started = true;
}

bool has_started() { return started; }

bool is_forked_child() { return is_forked; }

bool can_reach_driver() { return !is_forked && !has_left_driver; }

void leave_driver() {
  yield_to_fatal_signal();
  if (is_forked || has_left_driver.exchange(true)) return;
  launch::drain();
  launch::stop_watchdog();
  programs::stop_builds();
}

void summarize() {
  const report::Totals all = totals();
  if (all.launches > 0 && all.launches_excluded == all.launches) report::gap(report::Gap::all_excluded);
  report::summarize(all);
}

}  // namespace clsan::layer
