#pragma once

#include <span>

#include "checks/bounds/evaluate.h"
#include "report/finding.h"

namespace clsan::bounds {

/// Adds a detail such as "There, i = 1000, width = 64.", of those variables whose values are certain for the item.
void add_index_values(report::Finding& finding, std::span<const compiler::IndexVariable> variables,
                      const Inputs& inputs, const Item& item);

}  // namespace clsan::bounds
