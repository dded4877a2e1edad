#pragma once

#include "compiler/spirv/guards.h"

namespace clsan::compiler::spirv {

/// Adds the checks of a deep twin to a function whose accesses have been guarded.
void track_in_shadow_memory(FunctionEditor& function, const std::vector<GuardedAccess>& accesses);

}  // namespace clsan::compiler::spirv
