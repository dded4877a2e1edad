#pragma once

#include <string_view>

#include "compiler/protocol/facts.h"
#include "report/finding.h"
#include "shadow/program.h"

namespace clsan::programs {

/// address-space-cast and arg-declaration. `build_log` is the driver's log of a failed build, or empty to quote none.
report::Finding source_flaw(const compiler::Flaw& flaw, bool built, std::string_view build_log);

/// Waits for the analysis, as the program may delete its headers next, and reports what it found.
void report_on_source(const shadow::Program& program, compiler::Analysis& analysis, bool built);

}  // namespace clsan::programs
