#pragma once

#include <string_view>

#include "compiler/protocol/facts.h"
#include "report/finding.h"

namespace clsan::programs {

/// address-space-cast and arg-declaration. `build_log` is the driver's log of a failed build, or empty to quote none.
report::Finding source_flaw(const compiler::Flaw& flaw, bool built, std::string_view build_log);

}  // namespace clsan::programs
