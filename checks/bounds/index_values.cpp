#include "checks/bounds/index_values.h"

#include <fmt/format.h>

namespace clsan::bounds {

void add_index_values(report::Finding& finding, std::span<const compiler::IndexVariable> variables,
                      const Inputs& inputs, const Item& item) {
  std::vector<std::string> values;
  for (const auto& [name, formula] : variables) {
    const auto value = evaluate(formula, inputs, item);
    if (!value) continue;
    values.push_back(formula.is_signed ? fmt::format("{} = {}", name, *value)
                                       : fmt::format("{} = {}", name, static_cast<std::uint64_t>(*value)));
  }
  if (!values.empty()) finding.details.push_back(fmt::format("There, {}.", fmt::join(values, ", ")));
}

}  // namespace clsan::bounds
