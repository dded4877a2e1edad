#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checks/twins/shadow_memory/init_bits.h"
#include "shadow/launch.h"

namespace clsan::twins {

/// Two launches of a data-oblivious kernel with the same shape make the same accesses and reach the same barriers.
struct Shape {
  bool operator==(const Shape&) const = default;

  shadow::Geometry geometry;
  report::ScopeId scope = 0;
  /// The scalars that matter, the versions of the buffers that do, the sizes of local memory, and where each pointer
  /// lies in which of the operands.
  std::string arguments;
};

/// A whole buffer or SVM allocation that one or more of a launch's arguments lie in.
struct Operand {
  std::shared_ptr<shadow::Memory> whole;
  Initialisation initialisation;
  bool may_be_written = false;
};

struct ShapedLaunch {
  Shape shape;
  std::vector<Operand> operands;
  bool reads_only_written_bytes = true;  ///< Otherwise it may not.
  std::uint64_t words = 0;               ///< That its arguments lead to.
};

/// Nothing if what the launch does may depend on more than a shape can tell.
std::optional<ShapedLaunch> shape_of(const shadow::Kernel& kernel, const shadow::Geometry& geometry,
                                     const compiler::Obliviousness& oblivious);

}  // namespace clsan::twins
