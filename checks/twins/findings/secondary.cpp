// One fault leaves several entries in a deep twin's log. This picks the one to report.

#include <algorithm>

#include "checks/twins/findings/deep_fault.h"

namespace clsan::twins {
namespace {

using launch::Fault = FaultRecord::Fault;

bool is_plain_write(const compiler::Site* site) { return site && site->writes && !site->is_atomic; }

/// As when a float is added atomically: a plain read, which a compare-and-swap then confirms.
bool is_optimistic_read(const FaultRecord& race) {
  return race.space().compares_and_swaps && !is_plain_write(&race.site()) && !is_plain_write(race.other());
}

bool involves(const FaultRecord& race, std::uint32_t site) {
  return race.site_index == site || race.other_site == site;
}

bool comes_first(const FaultRecord& one, const FaultRecord& other) {
  return std::pair{one.fault, one.site_index} < std::pair{other.fault, other.site_index};
}

bool explains(const FaultRecord& cause, const FaultRecord& echo) {
  if (cause.launch != echo.launch || &cause == &echo) return false;
  if (cause.fault == launch::Fault::diverged && echo.fault == launch::Fault::misled)
    return cause.other_site.has_value();
  if (cause.fault == launch::Fault::misled) return echo.is_race() || echo.is_uninit();
  if (cause.fault == launch::Fault::diverged || cause.fault == launch::Fault::copy_differs) {
    if (echo.fault != launch::Fault::diverged || cause.fault != launch::Fault::diverged)
      return echo.is_race() || echo.is_uninit();
    return cause.other_site == echo.other_site ? comes_first(cause, echo) : !echo.other_site;
  }
  if (cause.object != echo.object) return false;
  if (cause.is_race() && echo.is_race()) {
    if (!echo.other_site)
      return involves(cause, echo.site_index) &&
             (cause.other_site ? cause.fault < launch::Fault::unfenced || echo.fault >= cause.fault
                               : comes_first(cause, echo));
    const bool same_pair = cause.other_site && std::minmax(cause.site_index, *cause.other_site) ==
                                                   std::minmax(echo.site_index, *echo.other_site);
    return same_pair && comes_first(cause, echo);
  }
  // Whether the read came before the write that it races with is chance.
  if (cause.is_race() && echo.is_uninit()) return !echo.site().writes && involves(cause, echo.site_index);
  return cause.fault == launch::Fault::uninit && echo.fault == launch::Fault::partly_uninit &&
         cause.site_index == echo.site_index;
}

}  // namespace

bool is_secondary(const FaultRecord& access, std::span<const FaultRecord> all) {
  return (access.is_race() && is_optimistic_read(access)) ||
         std::ranges::any_of(all, [&](const FaultRecord& cause) { return explains(cause, access); });
}

}  // namespace clsan::twins
