#pragma once

#include <benchmark/benchmark.h>

#include <cstddef>
#include <vector>

#include "worker.h"

namespace clsan::bench {

/// The benchmark for one workload. An iteration is a round: the same batch of steps in each worker, one straight after
/// the other, so that a change in the machine's speed cancels out of the round's ratio.
class Comparison {
 public:
  Comparison(const Worker& bare, const Worker& wrapped, std::size_t workload)
      : bare_(&bare), wrapped_(&wrapped), batch_{workload, 0} {}

  /// Sets the counters bare_us, wrapped_us and ratio (all medians), ratio_q1, ratio_q3 and rounds.
  void operator()(benchmark::State& state);

 private:
  void size_batch();
  double run_round();

  const Worker* bare_;
  const Worker* wrapped_;
  Request batch_;
  // The library calls several times while it settles on an iteration count, and every round is worth keeping.
  std::vector<double> bare_us_;
  std::vector<double> wrapped_us_;
  std::vector<double> ratios_;
};

}  // namespace clsan::bench
