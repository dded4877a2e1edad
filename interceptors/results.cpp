#include "interceptors/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "checks/device_fault.h"
#include "checks/red_zone.h"
#include "checks/status.h"
#include "interceptors/call.h"
#include "launch/watches.h"

namespace clsan::interceptors {
namespace {

constexpr cl_int kNvidiaUnknownError = -9999;
constexpr std::chrono::seconds kPatienceAtExit{5};

launch::Harvest collect() {
  launch::Harvest harvest{.number = ++launch::counters().harvests};
  for (const auto& watch : launch::busy_watches()) watch->collect(harvest);
  for (const launch::Damage& damage : harvest.damage) {
    for (const report::Finding& finding : checks::red_zone_damage(damage)) report::submit(finding);
  }
  return harvest;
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
    for (launch::Run& run : watch->unfinished().runs) suspects.push_back(std::move(run));
  }
  if (suspects.empty() || context.device_lost.exchange(true)) return;
  report::submit(checks::device_fault({.symptom = fmt::format("{} gave {}", Call::name(), checks::status_name(status)),
                                       .noticed_at = report::Stack::capture()},
                                      suspects));
}

}  // namespace

void collect_results() noexcept { report::attempt(collect); }

void after_wait(shadow::Context& context, cl_int status) noexcept {
  report::attempt([&] {
    const launch::Harvest harvest = collect();
    const std::uint64_t waits_before = launch::counters().waits++;
    // After an earlier wait the program may have taken its memory back and changed it.
    for (const auto& [allocation, waits_at_launch] : harvest.host_data) {
      if (waits_at_launch == waits_before) allocation->store_host_data();
    }
    if (!may_mean_dead_device(context, status)) return;
    // A failed user event takes the commands that wait for it along, with any status that the program chose.
    if (!context.failed_on_purpose || !context.workshop->device_answers()) report_dead_device(context, status);
  });
}

void after_refusal(shadow::Context& context, cl_int status) noexcept {
  if (!may_mean_dead_device(context, status) || context.device_lost) return;
  report::attempt([&] {
    if (context.workshop->device_answers()) return;
    collect();
    report_dead_device(context, status);
  });
}

void settle() noexcept {
  const Call call{"at exit, clFinish"};
  report::attempt([] {
    const auto will_finish = [](const std::shared_ptr<launch::Watch>& watch) {
      const shadow::Context& context = watch->context();
      return !context.device_lost && context.open_gates == 0 && !context.failed_on_purpose;
    };
    for (const auto& watch : launch::busy_watches()) watch->scan_and_flush();
    const auto deadline = std::chrono::steady_clock::now() + kPatienceAtExit;
    for (int round = 1;; ++round) {
      collect();
      const auto busy = launch::busy_watches();
      const auto awaited = std::ranges::find_if(busy, will_finish);
      if (awaited == busy.end() || std::chrono::steady_clock::now() > deadline) break;
      shadow::Context& context = (*awaited)->context();
      if (round % 100 == 0 && !context.on_host && context.alive()) after_refusal(context, CL_INVALID_COMMAND_QUEUE);
      std::this_thread::sleep_for(std::chrono::milliseconds{1});
    }
    for (const auto& watch : launch::busy_watches()) {
      if (watch->context().device_lost || watch->unfinished().runs.empty()) continue;
      report::note({"Some launches had not finished when the program ended, so their red zones were not scanned."});
    }
  });
}

}  // namespace clsan::interceptors
