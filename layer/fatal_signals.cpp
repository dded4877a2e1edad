#include "layer/fatal_signals.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "launch/collect.h"
#include "launch/device_fault.h"
#include "launch/trackers.h"
#include "layer/crash_site.h"
#include "layer/driver_abort.h"
#include "layer/ending_thread.h"
#include "layer/process.h"
#include "layer/signal_action.h"
#include "report/attempt.h"

namespace clsan::layer {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

// The program may install a handler after clsan's and chain to it. Each time clsan goes in front again it uses a new
// function with its own predecessor, so the chain has no loop.
constexpr size_t kGenerations = 16;
constinit std::array<std::array<struct sigaction, kSignals.size()>, kGenerations> predecessors{};

constinit std::mutex reporting;
constinit std::mutex installing;
constinit std::atomic<bool> has_launched_on_cpu{false};

/// Reports the fault after all else that can be seen without the driver.
void report_death(const launch::Fault& fault, const std::vector<launch::Suspect>& suspects) {
  const auto trackers = launch::all_trackers();
  std::vector<launch::Results> seen;
  for (const auto& tracker : trackers) {
    if (!tracker->is_idle() && !tracker->context().device_lost) seen.push_back(tracker->peek(false));
  }
  for (const auto& tracker : trackers) tracker->context().device_lost = true;
  std::ranges::for_each(seen, launch::report_results);
  report::submit(launch::device_fault(fault, suspects));
  summarize();
}

template <typename Predicate>
std::vector<launch::Suspect> suspects_where(Predicate is_suspect) {
  std::vector<launch::Suspect> suspects;
  for (const auto& tracker : launch::all_trackers()) {
    if (tracker->is_idle() || tracker->context().device_lost) continue;
    std::ranges::copy_if(tracker->suspects(), std::back_inserter(suspects),
                         [&](const shadow::LaunchRange& run) { return is_suspect(*tracker, run); });
  }
  return suspects;
}

/// The crashed thread was in a kernel, so it holds none of the locks that reporting takes.
void report_crash(int signal, const siginfo_t& info, const CrashSite& site) {
  const auto kernel = site.kernel();
  const auto suspects = suspects_where([&](const launch::QueueTracker& tracker, const shadow::LaunchRange& run) {
    return tracker.device().is_cpu && (!kernel || *kernel == run.last->signature->symbol);
  });
  if (suspects.empty()) return;
  launch::collect_results();
  launch::Fault fault{.symptom = std::string{"SIG"} + sigabbrev_np(signal)};
  if (signal != SIGILL && info.si_code != SI_KERNEL) fault.address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  report_death(fault, suspects);
}

/// The thread may hold any of the driver's locks, so nothing here calls the driver.
void report_abort() {
  auto suspects = suspects_where(
      [](const launch::QueueTracker& tracker, const shadow::LaunchRange&) { return !tracker.device().is_cpu; });
  if (suspects.empty())
    suspects = suspects_where([](const launch::QueueTracker&, const shadow::LaunchRange&) { return true; });
  if (!suspects.empty()) report_death({.symptom = "the driver called abort()"}, suspects);
}

/// Reporting overflows the usual alternate stack. A thread of the program's may have one, and Intel's driver runs
/// kernels on any thread that waits for them.
void with_whole_stack(const auto& work) {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  const auto attempt = [&] { report::attempt(work); };
  if (!(stack.ss_flags & SS_ONSTACK)) return attempt();
  report::attempt([&] { std::thread{attempt}.join(); });
}

size_t index_of(int signal) { return static_cast<size_t>(std::ranges::find(kSignals, signal) - kSignals.begin()); }

Ending crash_by(int signal, const siginfo_t& info) {
  const bool has_address = (signal == SIGSEGV || signal == SIGBUS) && info.si_code > 0;
  return {Ending::Cause::crash, signal, has_address ? reinterpret_cast<std::uintptr_t>(info.si_addr) : 0};
}

void die_of(int signal, siginfo_t* info, void* /*context*/) {
  end_badly_from_handler(crash_by(signal, *info));
  std::ignore = std::signal(signal, SIG_DFL);
  // A fault happens again on return, and leaves its true state in the core dump.
  if (info->si_code <= 0) std::ignore = raise(signal);
}

/// Stands in for the default action that follows a one-shot handler, so that the next fault is still explained. That
/// may be another thread's, while the handler runs.
void die_of_next(int signal) {
  struct sigaction ours{};
  ours.sa_sigaction = die_of;
  ours.sa_flags = SA_SIGINFO;
  sigaction(signal, &ours, nullptr);
}

void pass_on(const struct sigaction& next, int signal, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code > 0;
  if (next.sa_handler == SIG_IGN && !is_fault) return;
  if (next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) return die_of(signal, info, context);
  if (next.sa_flags & SA_RESETHAND) die_of_next(signal);
  next.sa_flags& SA_SIGINFO ? next.sa_sigaction(signal, info, context) : next.sa_handler(signal);
  // The handler has not taken the program out of its crash.
  const bool restored_default = action_of(signal).sa_handler == SIG_DFL;
  const bool is_doomed = is_fault ? restored_default : signal == SIGABRT && is_inside_abort();
  if (is_doomed) end_badly_from_handler(crash_by(signal, *info));
}

void handle(size_t generation, int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (signal == SIGABRT) {
    if (is_abort_by_driver()) {
      const std::lock_guard lock{reporting};
      report::attempt(report_abort);
    }
  } else if (info->si_code > 0 && signal != SIGFPE && has_launched_on_cpu) {
    const CrashSite site{*static_cast<ucontext_t*>(context)};
    if (site.is_kernel_code()) {
      const std::lock_guard lock{reporting};
      with_whole_stack([&] { report_crash(signal, *info, site); });
    }
  }
  errno = saved_errno;
  pass_on(predecessors.at(generation).at(index_of(signal)), signal, info, context);
}

constexpr auto kHandlers = []<size_t... Generation>(std::index_sequence<Generation...>) {
  return std::array{+[](int signal, siginfo_t* info, void* context) { handle(Generation, signal, info, context); }...};
}(std::make_index_sequence<kGenerations>{});

void move_in_front(int signal) {
  static std::array<size_t, kSignals.size()> generations{};
  const std::lock_guard lock{installing};
  const struct sigaction current = action_of(signal);
  size_t& generation = generations.at(index_of(signal));
  if (generation == kGenerations || std::ranges::count(kHandlers, current.sa_sigaction) > 0) return;
  if (generation == 0) CrashSite::prepare();
  predecessors.at(generation).at(index_of(signal)) = current;
  struct sigaction ours = current;
  ours.sa_sigaction = kHandlers.at(generation++);
  ours.sa_flags = (current.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
  // Reporting overflows the usual alternate stack, and the thread that aborts still has its own.
  if (signal == SIGABRT) ours.sa_flags &= ~SA_ONSTACK;
  sigaction(signal, &ours, nullptr);
}

}  // namespace

void catch_crashes() {
  for (const int signal : kSignals) {
    if (action_of(signal).sa_handler == SIG_DFL) move_in_front(signal);
  }
}

void catch_aborts() {
  if (action_of(SIGABRT).sa_handler != SIG_IGN) move_in_front(SIGABRT);
}

void catch_fatal_signals(const Device& device) {
  remember_driver_of(device);
  move_in_front(SIGABRT);
  if (!device.is_cpu) return;
  has_launched_on_cpu = true;
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL}) move_in_front(signal);
}

}  // namespace clsan::layer
