#pragma once

#include "checks/bounds/binding.h"
#include "report/finding.h"

/// data-type.
namespace clsan::checks {

/// Judges the sample of the binding's memory.
std::optional<report::Finding> data_type(const Binding& binding);

}  // namespace clsan::checks
