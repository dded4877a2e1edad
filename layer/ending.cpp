#include "layer/ending.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "checks/api/failed_calls.h"
#include "checks/api/leak.h"
#include "checks/host_arrays/copies.h"
#include "launch/collect.h"
#include "launch/hang.h"
#include "launch/trackers.h"
#include "layer/process.h"
#include "report/attempt.h"
#include "shadow/objects.h"

namespace clsan::layer {
namespace {

void explain_hang(const Ending& ending) { launch::report_stall(describe(ending)); }

void explain_unfinished_launches(const Ending& /*ending*/) { launch::give_up_on_results(); }

void explain_crashed_copy(const Ending& ending) { host_arrays::report_crashed_copy(ending.address); }

void explain_failed_calls(const Ending& ending) {
  api::report_open_failure(describe(ending), ending.cause == Ending::Cause::interrupt);
}

void explain_leaks(const Ending& ending) {
  if (!config::current().leaks) return;
  const auto live = shadow::live_objects();
  const auto growing = api::growing_leaks(live, launch::counters().launches, describe(ending));
  for (const report::Finding& finding : growing) report::submit(finding);
  if (growing.empty() && ending.cause == Ending::Cause::failure &&
      !api::leaks(live, launch::counters().launches).empty())
    report::gap(report::Gap::leaks_not_listed, {.values = {std::to_string(ending.code)}});
}

/// A failed assertion or comparison of results may come from what the default mode does not look for.
void suggest_other_modes(const Ending& ending) {
  const bool gave_up = ending.cause == Ending::Cause::failure || ending.code == SIGABRT;
  const bool is_default = config::current().mode == config::Mode::precise && !config::current().nan;
  if (gave_up && is_default && launch::counters().launches > 0 && !report::has_findings())
    report::gap(report::Gap::failed_unexplained, {.values = {describe(ending)}});
}

/// None may call the driver, which has gone at exit and may be locked after a signal.
constexpr std::array kExplainers{
    explain_hang,
    explain_unfinished_launches,
    explain_crashed_copy,
    explain_failed_calls,
    explain_leaks,
    // It comes last, as it speaks only if no other has.
    suggest_other_modes,
};

}  // namespace

std::string describe(const Ending& ending) {
  if (ending.cause == Ending::Cause::failure) return fmt::format("exited with status {}", ending.code);
  const bool is_crash = ending.cause == Ending::Cause::crash;
  return fmt::format("was {} by SIG{}", is_crash ? "killed" : "interrupted", sigabbrev_np(ending.code));
}

void end_badly(const Ending& ending) noexcept {
  static constinit std::atomic<bool> has_ended{false};
  if (has_ended.exchange(true)) return;
  // A forked child's records are mostly its parent's. After a device fault or halt-on-error, all has been said.
  if (!is_forked_child() && !report::has_summarized()) {
    for (const auto explain : kExplainers) report::attempt([&] { explain(ending); });
  }
  report::attempt(summarize);
}

}  // namespace clsan::layer
