#include "launch/collect.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "checks/redzones/findings.h"
#include "checks/twins/findings/bounds.h"
#include "checks/twins/findings/deep_fault.h"
#include "driver/status.h"
#include "launch/device_fault.h"
#include "launch/trackers.h"
#include "report/filter.h"
#include "shadow/call.h"

namespace clsan::interceptors {
namespace {

using Wait = launch::Watch::Wait;

constexpr cl_int kNvidiaUnknownError = -9999;
constexpr std::chrono::seconds kPatienceAtExit{5};
// The commands may be waiting for a user event that will never be set.
constexpr std::chrono::milliseconds kPatienceWithGates{500};

/// A wait must deliver the results of its own context. It has no business with the queues that others still use.
void collect_in(const shadow::Context& context) {
  launch::Harvest harvest{.number = ++launch::counters().harvests};
  for (const auto& watch : launch::busy_watches()) {
    const bool is_own = &watch->context() == &context;
    if (is_own || watch->is_closed()) watch->collect(harvest, is_own ? Wait::for_all : Wait::for_nothing);
  }
  report_harvest(std::move(harvest));
}

/// With a context, only its own driver is waited for.
void collect_everywhere(const shadow::Context* own) {
  launch::Harvest harvest{.number = ++launch::counters().harvests};
  for (const auto& watch : launch::busy_watches())
    watch->collect(harvest, !own || &watch->context() == own ? Wait::for_driver : Wait::for_nothing);
  report_harvest(std::move(harvest));
}

bool may_mean_dead_device(const shadow::Context& context, cl_int status) {
  if (status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) return !context.failed_on_purpose;
  return status == CL_INVALID_COMMAND_QUEUE || status == CL_OUT_OF_RESOURCES || status == CL_DEVICE_NOT_AVAILABLE ||
         status == kNvidiaUnknownError;
}

void report_dead_device(shadow::Context& context, cl_int status) {
  std::vector<launch::Run> suspects;
  for (const auto& watch : launch::busy_watches()) {
    if (&watch->context() != &context) continue;
    for (launch::Run& run : watch->suspects()) suspects.push_back(std::move(run));
  }
  if (suspects.empty() || context.device_lost.exchange(true)) return;
  report::submit(checks::device_fault({.symptom = fmt::format("{} gave {}", Call::name(), checks::status_name(status)),
                                       .noticed_at = report::Stack::capture()},
                                      suspects));
}

void report_damage(const launch::Damage& damage) {
  const auto is_excluded = [](const auto& launch) { return launch && report::is_excluded(launch->signature->name); };
  const bool by_excluded = is_excluded(damage.run.last);
  if (by_excluded && std::ranges::all_of(damage.rivals, is_excluded)) return;
  if (by_excluded || std::ranges::any_of(damage.rivals, is_excluded)) {
    report::note({"Writes outside a buffer are not reported while an excluded kernel may be writing to it too."});
    return;
  }
  for (const report::Finding& finding : checks::red_zone_damage(damage)) report::submit(finding);
}

}  // namespace

void report_harvest(launch::Harvest harvest) {
  // Entries lie in the log by their hashes, which would make the order of reports a matter of chance.
  std::ranges::stable_sort(harvest.bad_accesses, {}, [](const launch::BadAccess& access) {
    const compiler::Position& at = access.site().position;
    return std::tuple{access.launch->number, at.line, at.column, access.site_index, access.object, access.fault};
  });
  for (const launch::BadAccess& access : harvest.bad_accesses) {
    if (access.fault == launch::BadAccess::Fault::out_of_epochs) {
      report::note(
          {"It passes more barriers than shadow memory can count, so later races inside a work-group go unseen.",
           access.launch->signature->name});
      continue;
    }
    if (access.launch->twin->is_deep && checks::is_echo(access, harvest.bad_accesses)) continue;
    const report::Finding finding = checks::bad_access(access);
    for (std::uint64_t seen = 0; seen < access.occurrences; ++seen) report::submit(finding);
  }
  for (const launch::Damage& damage : harvest.damage) report_damage(damage);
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
    if (context.workshop->device_answers()) return;
    collect_in(context);
    report_dead_device(context, status);
  });
}

void settle() noexcept {
  const Call call{"at exit, clFinish"};
  report::attempt([] {
    const auto start = std::chrono::steady_clock::now();
    const auto is_worth_waiting_for = [&](const std::shared_ptr<launch::Watch>& watch) {
      const shadow::Context& context = watch->context();
      const bool gated = context.open_gates > 0 || context.failed_on_purpose;
      const auto waited = std::chrono::steady_clock::now() - start;
      return !context.device_lost && waited < (gated ? kPatienceWithGates : kPatienceAtExit);
    };
    for (const auto& watch : launch::busy_watches()) watch->scan_and_flush();
    for (int round = 1;; ++round) {
      collect_everywhere(nullptr);
      const auto busy = launch::busy_watches();
      const auto awaited = std::ranges::find_if(busy, is_worth_waiting_for);
      if (awaited == busy.end()) break;
      shadow::Context& context = (*awaited)->context();
      if (round % 100 == 0 && !context.on_host && context.alive()) after_refusal(context, CL_INVALID_COMMAND_QUEUE);
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    for (const auto& watch : launch::busy_watches()) {
      if (!watch->context().device_lost) report_harvest(watch->peek(true));
    }
  });
}

void give_up_on_results() noexcept {
  report::attempt([] {
    launch::Outstanding lost;
    for (const auto& watch : launch::all_watches()) {
      if (!watch->is_idle() && !watch->context().device_lost) lost += watch->outstanding();
    }
    if (lost.launches == 0) return;
    launch::counters().instrumented_launches -= lost.twins;
    // In the other modes, a launch without a twin has been counted already.
    report::fall_back({"Some launches had not finished when the program ended, so they were not fully checked."},
                      report::options().mode == config::Mode::fast ? lost.launches : lost.twins);
  });
}

}  // namespace clsan::interceptors
