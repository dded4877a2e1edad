#pragma once

#include <memory>

#include "shadow/program.h"

namespace clsan::programs {

/// Waits for the analysis, as the program may delete its headers next, and reports what it found.
void report_on_source(const shadow::Program& program, const std::shared_ptr<compiler::Analysis>& analysis, bool built);

}  // namespace clsan::programs
