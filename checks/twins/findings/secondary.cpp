// One fault leaves several entries in a deep twin's log. This picks the one to report.

#include <algorithm>

#include "checks/twins/findings/deep_fault.h"

namespace clsan::checks {
namespace {

using launch::BadAccess;
using Fault = BadAccess::Fault;

bool is_plain_write(const compiler::Site* site) { return site && site->writes && !site->is_atomic; }

/// As when a float is added atomically: a plain read, which a compare-and-swap then confirms.
bool is_optimistic_read(const BadAccess& race) {
  return race.space().compares_and_swaps && !is_plain_write(&race.site()) && !is_plain_write(race.other());
}

bool involves(const BadAccess& race, std::uint32_t site) { return race.site_index == site || race.other_site == site; }

bool comes_first(const BadAccess& one, const BadAccess& other) {
  return std::pair{one.fault, one.site_index} < std::pair{other.fault, other.site_index};
}

bool explains(const BadAccess& cause, const BadAccess& echo) {
  if (cause.launch != echo.launch || &cause == &echo) return false;
  if (cause.fault == Fault::diverged && echo.fault == Fault::misled) return cause.other_site.has_value();
  if (cause.fault == Fault::misled) return echo.is_race() || echo.is_uninit();
  if (cause.fault == Fault::diverged || cause.fault == Fault::copy_differs) {
    if (echo.fault != Fault::diverged || cause.fault != Fault::diverged) return echo.is_race() || echo.is_uninit();
    return cause.other_site == echo.other_site ? comes_first(cause, echo) : !echo.other_site;
  }
  if (cause.object != echo.object) return false;
  if (cause.is_race() && echo.is_race()) {
    if (!echo.other_site)
      return involves(cause, echo.site_index) &&
             (cause.other_site ? cause.fault < Fault::unfenced || echo.fault >= cause.fault : comes_first(cause, echo));
    const bool same_pair = cause.other_site && std::minmax(cause.site_index, *cause.other_site) ==
                                                   std::minmax(echo.site_index, *echo.other_site);
    return same_pair && comes_first(cause, echo);
  }
  // Whether the read came before the write that it races with is chance.
  if (cause.is_race() && echo.is_uninit()) return !echo.site().writes && involves(cause, echo.site_index);
  return cause.fault == Fault::uninit && echo.fault == Fault::partly_uninit && cause.site_index == echo.site_index;
}

}  // namespace

bool is_echo(const BadAccess& access, std::span<const BadAccess> all) {
  return (access.is_race() && is_optimistic_read(access)) ||
         std::ranges::any_of(all, [&](const BadAccess& cause) { return explains(cause, access); });
}

}  // namespace clsan::checks
