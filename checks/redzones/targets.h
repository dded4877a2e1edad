#pragma once

#include <memory>
#include <vector>

#include "shadow/kernel.h"

namespace clsan::redzones {

/// Memory whose red zones a launch may damage.
struct Target {
  std::shared_ptr<shadow::Memory> memory;
  std::vector<std::uint32_t> arguments;  ///< Those that lead to its allocation, the likeliest first.
};

/// One target for each allocation that the kernel may write.
std::vector<Target> targets_of(const shadow::Signature& signature, const shadow::Arguments& arguments);

}  // namespace clsan::redzones
