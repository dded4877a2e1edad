#pragma once

#include "checks/bounds/witness.h"
#include "report/finding.h"

namespace clsan::bounds {

/// One parameter whose source is understood, and what a launch with a regular geometry gives it.
struct Binding {
  [[nodiscard]] const shadow::Parameter& parameter() const { return kernel.signature->parameters[index]; }
  [[nodiscard]] const compiler::ParameterFacts& facts() const { return *parameter().facts; }
  [[nodiscard]] const shadow::Argument& argument() const { return kernel.arguments->list[index]; }
  [[nodiscard]] shadow::Memory* memory() const { return argument().memory(); }
  [[nodiscard]] Inputs inputs() const { return {kernel.arguments->list, geometry}; }

  /// Empty for a null buffer.
  [[nodiscard]] Bounds bounds() const {
    if (!memory()) return {};
    const auto offset = static_cast<std::int64_t>(argument().offset);
    const shadow::Span usable = argument().usable();
    return {usable.begin - offset, usable.end - offset};
  }
  /// Of the bytes that the kernel may use. The buffer must not be null.
  [[nodiscard]] std::size_t size() const { return argument().usable().size(); }

  const shadow::Kernel& kernel;
  const shadow::Geometry& geometry;
  std::uint64_t launch;
  std::uint32_t index;
};

/// A finding about the argument, with the launch and the memory.
report::Finding about_binding(report::Kind kind, const Binding& binding);

/// "points (argument 0)".
std::string label_of(const Binding& binding);

}  // namespace clsan::bounds
