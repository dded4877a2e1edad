#include "comparison.h"

#include <algorithm>
#include <cmath>
#include <exception>

namespace clsan::bench {
namespace {

// Long enough that the wait at the end of a batch counts for little, and short enough for many rounds.
constexpr double kBatchSeconds = 0.015;

double quantile(std::vector<double> values, double fraction) {
  std::ranges::sort(values);
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], position - std::floor(position));
}

}  // namespace

void Comparison::operator()(benchmark::State& state) {
  try {
    if (batch_.steps == 0) size_batch();
    while (state.KeepRunning()) state.SetIterationTime(run_round());
  } catch (const std::exception& error) {
    state.SkipWithError(error.what());
    return;
  }
  state.counters["bare_us"] = quantile(bare_us_, 0.5);
  state.counters["wrapped_us"] = quantile(wrapped_us_, 0.5);
  state.counters["ratio"] = quantile(ratios_, 0.5);
  state.counters["ratio_q1"] = quantile(ratios_, 0.25);
  state.counters["ratio_q3"] = quantile(ratios_, 0.75);
  state.counters["rounds"] = static_cast<double>(ratios_.size());
}

void Comparison::size_batch() {
  const auto slower = [&] { return std::max(bare_->seconds_for(batch_), wrapped_->seconds_for(batch_)); };
  // The better of two tries, so that one stall does not leave the batch too small.
  batch_.steps = 1;
  while (std::min(slower(), slower()) < kBatchSeconds) batch_.steps *= 2;
}

double Comparison::run_round() {
  // Whichever goes second finds the device warm, so they take turns.
  const bool bare_first = ratios_.size() % 2 == 0;
  const double first = (bare_first ? bare_ : wrapped_)->seconds_for(batch_);
  const double second = (bare_first ? wrapped_ : bare_)->seconds_for(batch_);
  const double us_per_step = 1e6 / static_cast<double>(batch_.steps);
  bare_us_.push_back((bare_first ? first : second) * us_per_step);
  wrapped_us_.push_back((bare_first ? second : first) * us_per_step);
  ratios_.push_back(wrapped_us_.back() / bare_us_.back());
  return first + second;
}

}  // namespace clsan::bench
