#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "report/symbols/module.h"

namespace clsan::layer {

/// The name of the function that `generator` has compiled into memory at an address, which is empty if it has none
/// there. Nothing unless that library lists its code for debuggers, and still has its symbols. Slow.
std::optional<std::string> generated_function_at(std::uintptr_t address, const report::Module& generator);

}  // namespace clsan::layer
