#pragma once

#include <optional>

#include "compiler/protocol/twin.h"
#include "compiler/tool/analysis/effects.h"
#include "compiler/tool/analysis/poison_flow.h"

namespace clsan::compiler {

/// Tells which kernels of a program are data-oblivious.
class ObliviousnessAnalysis {
 public:
  /// Absent unless the kernel is shown to be.
  std::optional<Obliviousness> of(const clang::FunctionDecl& kernel, const PoisonFlow& poison, EffectCache& effects);

 private:
  std::size_t steps_taken_ = 0;  ///< For all kernels together.
};

}  // namespace clsan::compiler
