#pragma once

#include "checks/bounds/binding.h"
#include "report/finding.h"

/// oob-read, readonly-write and writeonly-read, as far as the source proves them.
namespace clsan::checks {

/// For a binding with memory.
std::optional<report::Finding> access_against_flags(const Binding& binding, const compiler::Access& access);

report::Finding read_outside(const Binding& binding, const compiler::Access& access, const Witness& witness);

}  // namespace clsan::checks
