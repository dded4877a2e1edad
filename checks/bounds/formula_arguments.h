#pragma once

#include <span>
#include <vector>

#include "shadow/kernel.h"

namespace clsan::bounds {

/// The arguments whose values a kernel's formulas mention. The others, such as a time step or a seed, may change with
/// each launch and leave all that was worked out about its accesses true.
class FormulaArguments : public shadow::State {
 public:
  static const FormulaArguments& of(const shadow::Signature& signature) {
    return signature.state<FormulaArguments>(signature);
  }
  explicit FormulaArguments(const shadow::Signature& signature);

  [[nodiscard]] bool include(size_t index) const { return is_mentioned_[index]; }

  /// Whether a proof for one list of arguments holds for the other, which may have other buffers of the same sizes.
  [[nodiscard]] bool are_alike(std::span<const shadow::Argument> first, std::span<const shadow::Argument> second) const;

 private:
  void add(const compiler::Formula& formula);
  void add(std::span<const compiler::Formula> formulas);
  void add(std::span<const compiler::Access> accesses);

  std::vector<bool> is_mentioned_;
};

}  // namespace clsan::bounds
