#pragma once

#include <cstddef>
#include <vector>

#include "compiler/protocol/facts.h"

namespace clsan::twins {

/// The number of each kernel's *batch*. Much of a build's time goes to clsan's own functions, so small kernels are put
/// together. A large one is alone, so that no other kernel's launch waits for it.
std::vector<size_t> batches_of(const std::vector<compiler::KernelFacts>& kernels);

/// The share of a program's kernels for which one twin is begun while the driver is yet to build the program itself.
/// Their batches are dealt out in turn.
struct Part {
  /// Whether twins are worth making for all these kernels before the program has created any.
  [[nodiscard]] bool is_worth_it(const compiler::Facts& facts) const {
    return facts.kernels.size() <= (count == 1 ? 2 : 64);
  }
  [[nodiscard]] bool has(size_t batch) const { return batch % count == index; }

  size_t index = 0;
  size_t count = 1;
};

}  // namespace clsan::twins
