#pragma once

#include "checks/bounds/binding.h"
#include "report/finding.h"

/// element-size.
namespace clsan::source {

/// Compares a buffer's size with the elements that the launch uses. `overrun` is an access proven to leave it, if any.
std::optional<report::Finding> element_size(const bounds::Binding& binding, const compiler::Access* overrun);

/// Compares a struct, in a buffer or by value, with the host's debug information.
std::optional<report::Finding> struct_layout(const bounds::Binding& binding);

}  // namespace clsan::source
