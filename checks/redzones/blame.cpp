#include "checks/redzones/blame.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "report/filter.h"
#include "report/reporter.h"
#include "shadow/region.h"

namespace clsan::redzones {
namespace {

enum class Side : std::uint8_t { before, after };

/// What a kernel has been blamed for.
struct Blamed : shadow::State {
  std::atomic<bool> is_suspected{false};
  ObjectMutex mutex;
  /// By argument: around all the damage that it alone can have done, counted from the nearer end of the buffer.
  std::map<std::pair<std::optional<std::uint32_t>, Side>, shadow::Span> damage;
};

/// It spares each launch of a correct program the search for its kernel's state.
constinit std::atomic<bool> is_any_suspected{false};

Blamed& record_of(const Suspect& suspect) { return suspect.run.last->signature->state<Blamed>(); }

shadow::Span damage_in(const Corruption& corruption, Side side) {
  const shadow::ChangedBytes& changed = side == Side::before ? corruption.changes.before : corruption.changes.after;
  const auto edge =
      static_cast<std::int64_t>(side == Side::before ? 0 : corruption.suspects.front().memory->whole_size);
  return {changed.first - edge, changed.last + 1 - edge};
}

void remember(const Suspect& culprit, Side side, shadow::Span damage) {
  Blamed& blamed = record_of(culprit);
  const std::lock_guard lock{blamed.mutex};
  shadow::Span& known = blamed.damage.try_emplace({culprit.argument, side}, damage).first->second;
  known = {std::min(known.begin, damage.begin), std::max(known.end, damage.end)};
}

bool is_known_for(const Suspect& suspect, Side side, shadow::Span damage) {
  Blamed& blamed = record_of(suspect);
  const std::lock_guard lock{blamed.mutex};
  const auto known = blamed.damage.find({suspect.argument, side});
  return known != blamed.damage.end() && known->second.covers(damage);
}

report::Finding finding_against(std::vector<Suspect> suspects, const Corruption& corruption, Side side) {
  Corruption narrowed{
      .suspects = std::move(suspects), .changes = corruption.changes, .zone_width = corruption.zone_width};
  (side == Side::before ? narrowed.changes.after : narrowed.changes.before) = {};
  return red_zone_corruption(narrowed).at(0);
}

void report_side(const Corruption& corruption, Side side) {
  std::vector<Suspect> suspects = corruption.suspects;
  const shadow::Span damage = damage_in(corruption, side);
  const auto explains = [&](const Suspect& suspect) {
    return is_known_for(suspect, side, damage) || report::is_suppressed(finding_against({suspect}, corruption, side));
  };
  if (suspects.size() == 1) {
    remember(suspects.front(), side, damage);
  } else if (const auto likely = std::ranges::find_if(corruption.suspects, explains);
             likely != corruption.suspects.end()) {
    suspects = {*likely};
  } else {
    for (const Suspect& suspect : suspects) record_of(suspect).is_suspected = true;
    is_any_suspected = true;
  }
  report::submit(finding_against(std::move(suspects), corruption, side));
}

void report_one(const Corruption& corruption) {
  const auto& suspects = corruption.suspects;
  if (suspects.empty()) {
    for (const report::Finding& finding : red_zone_corruption(corruption)) report::submit(finding);
    return;
  }
  const auto is_excluded = [](const Suspect& suspect) {
    return report::is_excluded(suspect.run.last->signature->name);
  };
  if (std::ranges::all_of(suspects, is_excluded)) return;
  if (std::ranges::any_of(suspects, is_excluded)) return report::gap(report::Gap::excluded_writer);
  // A twin that performs its bad accesses has reported them itself.
  if (std::ranges::any_of(suspects, [](const Suspect& each) { return each.run.last->performs_bad_accesses; })) return;
  if (corruption.changes.before.count > 0) report_side(corruption, Side::before);
  if (corruption.changes.after.count > 0) report_side(corruption, Side::after);
}

}  // namespace

void report_corruption(std::vector<Corruption> found) {
  // What has one suspect comes first, as it may explain the rest.
  std::ranges::stable_partition(found, [](const Corruption& corruption) { return corruption.suspects.size() <= 1; });
  std::ranges::for_each(found, report_one);
}

bool is_suspected(const shadow::Signature& kernel) {
  const Blamed* blamed = is_any_suspected ? kernel.find_state<Blamed>() : nullptr;
  return blamed && blamed->is_suspected.load(std::memory_order_relaxed);
}

}  // namespace clsan::redzones
