// One fault leaves several entries in a deep twin's log. This picks the one to report.

#include <algorithm>

#include "checks/twins/findings/aliases.h"
#include "checks/twins/findings/secondary.h"

namespace clsan::twins {
namespace {

bool is_plain_write(const compiler::Site* site) { return site && site->writes && !site->is_atomic; }

/// As when a float is added atomically: a plain read, which a compare-and-swap then confirms.
bool is_optimistic_read(const FaultRecord& race) {
  return race.space().compares_and_swaps && !is_plain_write(&race.site()) && !is_plain_write(race.other());
}

bool involves(const FaultRecord& race, std::uint32_t site) {
  return race.site_index == site || race.other_site == site;
}

/// A lean twin does not know the other site of a race.
bool may_share_bytes(const FaultRecord& one, const FaultRecord& other) {
  const auto end_of = [](const FaultRecord& each) {
    return each.farthest + static_cast<std::int64_t>(each.site().size);
  };
  return one.offset < end_of(other) && other.offset < end_of(one);
}

bool comes_first(const FaultRecord& one, const FaultRecord& other) {
  return std::pair{one.fault, one.site_index} < std::pair{other.fault, other.site_index};
}

bool explains(const FaultRecord& cause, const FaultRecord& effect) {
  if (cause.launch != effect.launch || &cause == &effect) return false;
  if (cause.fault == abi::CLSAN_DIVERGED && effect.fault == abi::CLSAN_MISLED) return cause.other_site.has_value();
  if (cause.fault == abi::CLSAN_MISLED) return effect.is_race() || effect.is_uninit();
  if (cause.fault == abi::CLSAN_DIVERGED || cause.fault == abi::CLSAN_COPY_DIFFERS) {
    if (effect.fault != abi::CLSAN_DIVERGED || cause.fault != abi::CLSAN_DIVERGED)
      return effect.is_race() || effect.is_uninit();
    return cause.other_site == effect.other_site ? comes_first(cause, effect) : !effect.other_site;
  }
  if (!are_in_same_memory(cause, effect)) return false;
  if (effect.fault == abi::CLSAN_COPY_IN_FLIGHT) {
    const bool has_copy = cause.site().is_async_copy || !cause.other() || cause.other()->is_async_copy;
    return cause.is_race() && has_copy && involves(cause, effect.site_index);
  }
  if (cause.is_race() && effect.is_race()) {
    if (!effect.other_site)
      return involves(cause, effect.site_index) &&
             (cause.other_site ? cause.fault < abi::CLSAN_UNFENCED || effect.fault >= cause.fault
                               : comes_first(cause, effect));
    const bool same_pair = cause.other_site && std::minmax(cause.site_index, *cause.other_site) ==
                                                   std::minmax(effect.site_index, *effect.other_site);
    return same_pair && comes_first(cause, effect);
  }
  // Whether the read came before the write that it races with is chance.
  if (cause.is_race() && effect.is_uninit())
    return !effect.site().writes &&
           (involves(cause, effect.site_index) || (cause.is_noted && may_share_bytes(cause, effect)));
  return cause.fault == abi::CLSAN_UNINIT && effect.fault == abi::CLSAN_PARTLY_UNINIT &&
         cause.site_index == effect.site_index;
}

bool is_known_from_source(const FaultRecord& read) {
  const shadow::Signature& signature = *read.launch->signature;
  const compiler::Declared* variable = read.private_variable();
  return variable && signature.source && std::ranges::any_of(signature.source->flaws, [&](const compiler::Flaw& flaw) {
           return flaw.kernel == signature.name && flaw.variable == variable->name;
         });
}

}  // namespace

bool is_secondary(const FaultRecord& access, std::span<const FaultRecord> all) {
  return (access.is_race() && is_optimistic_read(access)) || (access.is_uninit() && is_known_from_source(access)) ||
         std::ranges::any_of(all, [&](const FaultRecord& cause) { return explains(cause, access); });
}

}  // namespace clsan::twins
