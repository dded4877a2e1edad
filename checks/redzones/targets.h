#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "shadow/kernel.h"

namespace clsan::redzones {

/// Memory whose red zones a launch may damage. It lasts as long as the launch's arguments do.
struct Target {
  [[nodiscard]] std::shared_ptr<shadow::Memory> share_memory() const;

  const shadow::Argument* argument;
  const shadow::Memory* memory;        ///< The one with the red zones.
  std::optional<std::uint32_t> index;  ///< Of the likeliest argument. Nothing for a stored pointer.
};

/// One target for each allocation that the kernel may write. `reachable` is what it may write beside its arguments, and
/// has to last as long.
std::vector<Target> targets_of(const shadow::Signature& signature, const shadow::Arguments& arguments,
                               const std::vector<shadow::Argument>& reachable);

/// The other arguments through which the kernel may write the same allocation as through this one.
std::vector<std::uint32_t> aliases_of(const shadow::Signature& signature, const shadow::Arguments& arguments,
                                      std::uint32_t index);

}  // namespace clsan::redzones
