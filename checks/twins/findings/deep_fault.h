#pragma once

#include <span>

#include "checks/twins/log.h"
#include "report/finding.h"

/// What only deep twins find.
namespace clsan::checks {

report::Finding data_race(const launch::BadAccess& access);
report::Finding uninit_read(const launch::BadAccess& access);
report::Finding barrier_divergence(const launch::BadAccess& access);

/// Whether the access is no fault after all, or only repeats or follows from another among `all`.
bool is_echo(const launch::BadAccess& access, std::span<const launch::BadAccess> all);

}  // namespace clsan::checks
