#include "launch/hang.h"

#include <fmt/format.h>

#include <set>

#include "launch/trackers.h"
#include "report/reporter.h"
#include "shadow/describe.h"

namespace clsan::launch {
namespace {

constexpr std::chrono::seconds kLongLaunch{2};
constexpr std::string_view kLookForLoop =
    "look for a loop that never ends with the arguments above, or work-items that wait for each other.";

/// Later launches may only be waiting for it, or for the device.
Stall oldest_stall() {
  Stall oldest;
  for (const auto& tracker : all_trackers()) {
    const shadow::Context& context = tracker->context();
    if (tracker->is_idle() || context.device_lost || context.may_await_user_event()) continue;
    if (Stall stall = tracker->stall(); stall.age > oldest.age) oldest = std::move(stall);
  }
  return oldest;
}

std::set<std::string> kernels_in(const Stall& stall) {
  std::set<std::string> names;
  for (const Suspect& suspect : stall.suspects) names.insert(suspect.last->signature->name);
  return names;
}

report::Finding stalled(const Stall& stall, std::int64_t seconds, std::string_view ending) {
  report::Finding finding{
      .kind = report::Kind::hang, .severity = report::Severity::warning, .hint = std::string{kLookForLoop}};
  const Suspect& first = stall.suspects.front();
  if (kernels_in(stall).size() == 1) finding.kernel = first.last->signature->name;
  for (const Suspect& suspect : stall.suspects) shadow::add_launch_range(finding, suspect);
  if (stall.suspects.size() == 1) {
    finding.message = fmt::format("Kernel {} had been unfinished for {} s in {} when the program {}.", *finding.kernel,
                                  seconds, shadow::launches_of(first), ending);
    finding.details = shadow::describe(first);
    if (first.is_one_launch()) finding.launch = first.first->number;
    finding.stacks = {report::enqueue_of("kernel", first.last->enqueued_at)};
    return finding;
  }
  finding.message =
      fmt::format("One of the launches below had been unfinished for {} s when the program {}.", seconds, ending);
  for (const Suspect& run : stall.suspects) {
    finding.details.push_back(fmt::format("Kernel {} in {}.", run.last->signature->name, shadow::launches_of(run)));
    for (const std::string& line : shadow::describe(run)) finding.details.push_back("  " + line);
    finding.stacks.push_back(report::enqueue_of(fmt::format("launch {}", run.last->number), run.last->enqueued_at));
  }
  finding.details.emplace_back("A run with --watchdog=SECONDS names the one launch.");
  return finding;
}

}  // namespace

report::Finding hang(const std::shared_ptr<const shadow::Launch>& launch, std::chrono::milliseconds limit) {
  const std::string& name = launch->signature->name;
  return {.kind = report::Kind::hang,
          .message = fmt::format("Kernel {} has run for more than {} s in launch {} and has not finished.", name,
                                 std::chrono::duration<double>{limit}.count(), launch->number),
          .details = shadow::describe(shadow::LaunchRange{launch, launch}),
          .hint = fmt::format("{} If the kernel is only slow, raise the watchdog's limit.", kLookForLoop),
          .kernel = name,
          .launch = launch->number,
          .stacks = {report::enqueue_of("kernel", launch->enqueued_at)},
          .scope_id = launch->scope};
}

void report_stall(std::string_view ending) {
  const Stall stall = oldest_stall();
  const std::chrono::milliseconds watchdog{config::current().watchdog_ms};
  const bool was_timed_by_watchdog = watchdog.count() > 0 && stall.age > watchdog;
  if (stall.age < kLongLaunch || was_timed_by_watchdog) return;
  const std::int64_t seconds = std::chrono::round<std::chrono::seconds>(stall.age).count();
  if (stall.age / stall.launches >= kLongLaunch) return report::submit(stalled(stall, seconds, ending));
  // So many launches may all be short, and the device merely behind.
  report::gap(report::Gap::stalled_queue,
              {.values = {std::to_string(stall.launches), fmt::to_string(fmt::join(kernels_in(stall), ", ")),
                          std::to_string(seconds), std::string{ending}}});
}

}  // namespace clsan::launch
