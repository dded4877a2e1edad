#pragma once

#include "report/finding.h"
#include "shadow/kernel.h"

/// A language binding infers views from its slices, and a correct kernel may leave those, as a stencil over the inner
/// part of an array does. Such an access must be performed, and proves no fault.
namespace clsan::shadow {

/// From now on, in the whole process.
void tolerate_views() noexcept;

/// Whether a twin must perform the bad accesses of a launch with these arguments, for that reason or the user's.
bool performs_bad_accesses(const Arguments& arguments);

/// Makes a warning of a finding that has left only a tolerated view. `touched` counts from the start of that view.
void tolerate_leaving(report::Finding& finding, const Argument& argument, Span touched);

}  // namespace clsan::shadow
