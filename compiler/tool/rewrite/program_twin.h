#pragma once

#include "compiler/protocol/twin.h"

namespace clsan::compiler {

Twin rewrite(const TwinRequest& request);

}  // namespace clsan::compiler
