#pragma once

#include "compiler/protocol/twin.h"

namespace clsan::compiler {

/// The twin of a self-contained request, from the cache or from clsan-compiler.
Twin make_twin(const TwinRequest& request);

}  // namespace clsan::compiler
