#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "launch/plan.h"

namespace clsan::launch {

/// The record of each kernel function's last launch in one queue, for as long as its next launch can share it.
///
/// A loop launches the same kernels in the same way in each round. Until the next checkpoint, a record that stands for
/// all of one kernel's launches says as much as one for each, and is a suspect of all the right allocations already.
class SteadyLaunches {
 public:
  /// Null unless the function's last launch was offered, and was like this one.
  [[nodiscard]] std::shared_ptr<shadow::Launch> find(const shadow::Signature& signature,
                                                     const shadow::Arguments& arguments,
                                                     const shadow::Geometry& geometry,
                                                     const Execution& execution) const {
    const Last& last = last_[signature.serial % kPlaces];
    const bool is_alike = last.period == period_ && last.record->signature.get() == &signature &&
                          last.execution == execution && last.record->arguments.get() == &arguments &&
                          last.record->geometry == geometry && last.record->scope == report::current_scope();
    return is_alike ? last.record : nullptr;
  }

  void offer(const std::shared_ptr<shadow::Launch>& record, const Execution& execution) {
    last_[record->signature->serial % kPlaces] = {record, execution, period_};
  }

  /// For a launch whose record is not to be shared.
  void withdraw(const shadow::Signature& signature) { last_[signature.serial % kPlaces].period = 0; }

  /// Withdraws them all.
  void begin_period() { ++period_; }
  [[nodiscard]] std::uint64_t period() const { return period_; }

 private:
  static constexpr std::size_t kPlaces = 256;  // Functions that share one take it from each other.

  struct Last {
    std::shared_ptr<shadow::Launch> record;
    Execution execution;
    std::uint64_t period = 0;
  };

  std::array<Last, kPlaces> last_;
  std::uint64_t period_ = 1;
};

}  // namespace clsan::launch
