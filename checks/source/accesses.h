#pragma once

#include "checks/bounds/binding.h"
#include "report/finding.h"

/// oob-read, oob-write, readonly-write and writeonly-read, as far as the source proves them.
namespace clsan::source {

/// For a binding with memory.
std::optional<report::Finding> access_against_flags(const bounds::Binding& binding, const compiler::Access& access);

report::Finding access_outside(const bounds::Binding& binding, const compiler::Access& access,
                               const bounds::Witness& witness);

}  // namespace clsan::source
