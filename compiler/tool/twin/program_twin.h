#pragma once

#include "compiler/twin.h"

namespace clsan::compiler {

Twin rewrite(const TwinRequest& request);

}  // namespace clsan::compiler
