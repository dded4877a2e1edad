#pragma once

#include <optional>

#include "checks/bounds/binding.h"

/// An array of doubles that is given for a pointer to floats, where the program has said what its array holds.
///
/// No access leaves such an array, and its bytes may all be zeros, so nothing else shows the mistake. An array of a
/// narrower type than the parameter's is too short, which other checks find.
namespace clsan::host_data {

/// Of the memory that the argument has just been set to.
void note_array_type(const shadow::Kernel& kernel, std::uint32_t index, shadow::Number type);

std::optional<report::Finding> array_type(const bounds::Binding& binding);

}  // namespace clsan::host_data
