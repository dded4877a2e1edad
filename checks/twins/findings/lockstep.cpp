#include "checks/twins/findings/lockstep.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "checks/twins/findings/decoders.h"
#include "checks/twins/findings/object.h"
#include "support/lock_order.h"

namespace clsan::twins {
namespace {

constexpr std::uint32_t kWarp = 32;

/// Of a signature.
struct LockstepFindings : shadow::State {
  ObjectMutex mutex;
  std::map<report::Severity, report::Finding> first;
};

bool has_same_sites(const FaultRecord& one, const FaultRecord& other) {
  return one.other_site && other.other_site &&
         std::minmax(one.site_index, *one.other_site) == std::minmax(other.site_index, *other.other_site);
}

bool runs_in_step(const FaultRecord& race) { return race.lockstep_width <= race.launch->lockstep_width; }

bool is_within_warps(const FaultRecord& race, std::span<const FaultRecord> all) {
  if (race.fault != abi::CLSAN_RACE_IN_WARP || !race.other()) return false;
  const auto is_plain = [](const compiler::Site& site) { return !site.is_atomic && !site.is_async_copy; };
  if (!is_plain(race.site()) || !is_plain(*race.other())) return false;
  // The same two sites also race where no device is in step.
  const auto reaches_further = [&](const FaultRecord& other) {
    return other.launch == race.launch && other.object == race.object && has_same_sites(race, other) &&
           (other.fault == abi::CLSAN_RACE_IN_GROUP || other.fault == abi::CLSAN_RACE_OF_GROUPS);
  };
  if (std::ranges::any_of(all, reaches_further)) return false;
  if (runs_in_step(race)) return true;
  // Any race in a group of 64 lies within a wavefront, and a lock may order the accesses without lockstep.
  const auto& [x, y, z] = race.launch->geometry.local;
  return (race.lockstep_width <= kWarp || x * y * z > race.lockstep_width) && !race.space().has_locks;
}

std::string what_the_device_does(const FaultRecord& widest) {
  const std::uint32_t width = widest.launch->lockstep_width;
  if (width == 0) return "This device does not say how many it runs in step, and OpenCL promises none.";
  if (width == 1) return "This device does not run work-items in step, so the results may be wrong.";
  if (!runs_in_step(widest))
    return fmt::format("This device runs only {} in step, so the results may be wrong.", width);
  return fmt::format("This device runs {} in step, but OpenCL does not promise that, and other devices do not.", width);
}

}  // namespace

bool relies_on_lockstep(const FaultRecord& record, std::span<const FaultRecord> all) {
  if (!record.is_race() || record.fault == abi::CLSAN_RACE_OF_GROUPS) return false;
  if (is_within_warps(record, all)) return true;
  // The twin does not tell how far apart the work-items of these are.
  if (record.other_site && record.fault != abi::CLSAN_EQUAL_WRITES) return false;
  return std::ranges::any_of(all, [&](const FaultRecord& other) {
    return other.launch == record.launch && other.object == record.object && is_within_warps(other, all);
  });
}

bool ends_when_warps_are_trusted(const FaultRecord& record, std::span<const FaultRecord> all) {
  return relies_on_lockstep(record, all) && record.is_in_local() && record.kernel().may_trust_warps() &&
         record.launch->lockstep_width == kWarp && runs_in_step(record);
}

bool is_reported_for_lockstep(const shadow::Signature& signature) {
  auto* earlier = signature.find_state<LockstepFindings>();
  if (!earlier) return false;
  const std::lock_guard lock{earlier->mutex};
  const auto warning = earlier->first.find(report::Severity::warning);
  return warning != earlier->first.end() && warning->second.scope_id == report::current_scope();
}

report::Finding lockstep(const shadow::Launch& launch, std::span<const FaultRecord> all) {
  const FaultRecord* widest = nullptr;
  std::set<std::uint32_t> lines;
  for (const FaultRecord& race : all) {
    if (race.launch.get() != &launch || !is_within_warps(race, all)) continue;
    if (!widest || race.lockstep_width > widest->lockstep_width) widest = &race;
    lines.insert({race.site().position.line, race.other()->position.line});
  }
  report::Finding finding = race_between_sites(*widest);
  const bool may_be_in_step = runs_in_step(*widest) || launch.lockstep_width == 0;
  finding.severity = may_be_in_step ? report::Severity::warning : report::Severity::error;
  finding.message = fmt::format("The kernel relies on lockstep: it takes {} neighbouring work-items to run in step. {}",
                                widest->lockstep_width, finding.message);
  finding.details = {what_the_device_does(*widest)};
  if (lines.size() > 2)
    finding.details.push_back(fmt::format("Such accesses are on lines {}.", fmt::join(lines, ", ")));
  finding.hint =
      "neither volatile nor a fence makes work-items wait for each other. Put a barrier, which the whole group must "
      "reach, between the steps, or use sub_group_barrier.";
  add_launch(finding, *widest);

  auto& earlier = launch.signature->state<LockstepFindings>();
  const std::lock_guard lock{earlier.mutex};
  std::erase_if(earlier.first, [&](const auto& each) { return each.second.scope_id != launch.scope; });
  return earlier.first.try_emplace(finding.severity, finding).first->second;
}

}  // namespace clsan::twins
