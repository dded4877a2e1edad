#pragma once

#include "checks/bounds/binding.h"
#include "report/finding.h"

/// data-type.
namespace clsan::host_data {

/// Judges the sample of the binding's memory.
std::optional<report::Finding> data_type(const bounds::Binding& binding);

}  // namespace clsan::host_data
