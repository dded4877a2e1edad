#pragma once

#include "checks/twins/findings/object.h"

namespace clsan::twins {

/// Adds the values of the variables in the access's index, for the work-item on record. The host works them out from
/// the source and the launch, so the twin does nothing for them.
void add_variables(report::Finding& finding, const FaultRecord& access, const AccessObject& object);

}  // namespace clsan::twins
