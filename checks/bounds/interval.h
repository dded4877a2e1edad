#pragma once

#include "checks/bounds/evaluate.h"

namespace clsan::bounds {

/// Wide enough for every value of every integer type, and for sums of them.
__extension__ using Wide = __int128;

/// From `low` to `high`, both included.
struct Interval {
  [[nodiscard]] bool is_empty() const { return low > high; }
  [[nodiscard]] bool holds(const Interval& other) const {
    return other.is_empty() || (low <= other.low && other.high <= high);
  }

  Wide low = 0;
  Wide high = -1;
};

/// Holds the formula's value in every work-item that passes the guards, and maybe more. The geometry must be regular.
Interval interval_of(const compiler::Formula& formula, std::span<const compiler::Formula> guards, const Inputs& inputs);

}  // namespace clsan::bounds
