#pragma once

#include <optional>
#include <span>

#include "shadow/launch.h"

namespace clsan::bounds {

/// A work-item's place in its launch, which is its global id less the launch's offset.
using Item = std::array<std::uint64_t, 3>;

/// What the formulas of one launch depend on.
struct Inputs {
  std::span<const shadow::Argument> arguments;
  const shadow::Geometry& geometry;
};

/// Whether a driver would run work-items for these sizes, in groups that are all alike.
bool is_regular(const shadow::Geometry& geometry);

/// The value on the device, extended to 64 bits as its type is. Nothing if it is undefined, or is the driver's choice.
/// The geometry must be regular.
std::optional<std::int64_t> evaluate(const compiler::Formula& formula, const Inputs& inputs, const Item& item);

}  // namespace clsan::bounds
