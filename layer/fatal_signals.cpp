#include "layer/fatal_signals.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <utility>

#include "checks/device_fault.h"
#include "interceptors/results.h"
#include "launch/watches.h"
#include "layer/crash_site.h"
#include "layer/process.h"
#include "report/attempt.h"

namespace clsan::layer {
namespace {

constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGILL};

// The program may install a handler after clsan's and chain to it. Each time clsan goes in front again it uses a new
// function with its own predecessor, so the chain has no loop.
constexpr size_t kGenerations = 16;
constinit std::array<std::array<struct sigaction, kSignals.size()>, kGenerations> predecessors{};

constinit std::mutex reporting;
constinit std::mutex installing;

/// The crashed thread was in a kernel, so it holds none of the locks that reporting takes.
void report_crash(int signal, const siginfo_t& info, const CrashSite& site) {
  std::vector<launch::Run> suspects;
  std::vector<launch::Harvest> seen;
  const auto watches = launch::busy_watches();
  for (const auto& watch : watches) {
    if (!watch->on_cpu() || watch->context().device_lost) continue;
    launch::Watch::Unfinished unfinished = watch->unfinished();
    std::ranges::copy_if(unfinished.runs, std::back_inserter(suspects),
                         [&](const launch::Run& run) { return site.may_be_in(run.last->signature->symbol); });
    seen.push_back(std::move(unfinished.seen));
  }
  if (suspects.empty()) return;

  interceptors::collect_results();
  for (const auto& watch : watches) watch->context().device_lost = true;
  std::ranges::for_each(seen, interceptors::report_harvest);
  checks::Fault fault{.symptom = std::string{"SIG"} + sigabbrev_np(signal)};
  if (signal != SIGILL && info.si_code != SI_KERNEL) fault.address = reinterpret_cast<std::uintptr_t>(info.si_addr);
  report::submit(checks::device_fault(fault, suspects));
  summarize();
}

void pass_on(const struct sigaction& next, int signal, siginfo_t* info, void* context) {
  const bool is_fault = info->si_code > 0;
  if (next.sa_handler == SIG_IGN && !is_fault) return;
  if (next.sa_handler == SIG_DFL || next.sa_handler == SIG_IGN) {
    std::ignore = std::signal(signal, SIG_DFL);
    // A fault happens again on return, and leaves its true state in the core dump.
    if (!is_fault) std::ignore = raise(signal);
    return;
  }
  if (next.sa_flags & SA_RESETHAND) std::ignore = std::signal(signal, SIG_DFL);
  if (next.sa_flags & SA_SIGINFO) return next.sa_sigaction(signal, info, context);
  next.sa_handler(signal);
}

void handle(size_t generation, int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  if (info->si_code > 0) {
    const CrashSite site{*static_cast<ucontext_t*>(context)};
    if (site.is_kernel_code()) {
      const std::lock_guard lock{reporting};
      report::attempt([&] { report_crash(signal, *info, site); });
    }
  }
  errno = saved_errno;
  const auto index = static_cast<size_t>(std::ranges::find(kSignals, signal) - kSignals.begin());
  pass_on(predecessors.at(generation).at(index), signal, info, context);
}

constexpr auto kHandlers = []<size_t... Generation>(std::index_sequence<Generation...>) {
  return std::array{+[](int signal, siginfo_t* info, void* context) { handle(Generation, signal, info, context); }...};
}(std::make_index_sequence<kGenerations>{});

}  // namespace

void catch_fatal_signals() {
  static std::array<size_t, kSignals.size()> generations{};
  const std::lock_guard lock{installing};
  for (size_t index = 0; index < kSignals.size(); ++index) {
    struct sigaction current{};
    sigaction(kSignals.at(index), nullptr, &current);
    size_t& generation = generations.at(index);
    if (generation == kGenerations || std::ranges::count(kHandlers, current.sa_sigaction) > 0) continue;
    if (generation == 0) CrashSite::prepare();
    predecessors.at(generation).at(index) = current;
    struct sigaction ours = current;
    ours.sa_sigaction = kHandlers.at(generation++);
    ours.sa_flags = (current.sa_flags & (SA_ONSTACK | SA_NODEFER | SA_RESTART)) | SA_SIGINFO;
    sigaction(kSignals.at(index), &ours, nullptr);
  }
}

}  // namespace clsan::layer
