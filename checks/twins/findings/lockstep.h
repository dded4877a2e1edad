#pragma once

#include <span>

#include "checks/twins/findings/record.h"
#include "report/finding.h"

/// Kernels that leave out barriers because they trust a warp to run in step have races at many pairs of sites. They
/// have only one cause, and get only one finding.
namespace clsan::twins {

/// Whether the race is one of those. `all` are the records that were collected with it.
bool relies_on_lockstep(const FaultRecord& record, std::span<const FaultRecord> all);

/// Whether it is one that a twin leaves out once the kernel has been reported for them.
bool ends_when_warps_are_trusted(const FaultRecord& record, std::span<const FaultRecord> all);

/// The one finding for those races of a launch, of which there must be some. It repeats the kernel's earlier one, if
/// that was as severe.
report::Finding lockstep(const shadow::Launch& launch, std::span<const FaultRecord> all);

/// Whether the kernel has drawn that finding as a warning in the current scope.
bool is_reported_for_lockstep(const shadow::Signature& signature);

}  // namespace clsan::twins
