#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>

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
    const auto found = last_.find(&signature);
    if (found == last_.end()) return nullptr;
    const Last& last = found->second;
    const bool is_alike = last.period == period_ && last.execution == execution &&
                          last.record->arguments.get() == &arguments && last.record->geometry == geometry &&
                          last.record->scope == report::current_scope();
    return is_alike ? last.record : nullptr;
  }

  void offer(const std::shared_ptr<shadow::Launch>& record, const Execution& execution) {
    if (last_.size() == kMostKernels) last_.clear();
    last_[record->signature.get()] = {record, execution, period_};
  }

  /// For a launch whose record is not to be shared.
  void withdraw(const shadow::Signature& signature) {
    if (const auto found = last_.find(&signature); found != last_.end()) found->second.period = 0;
  }

  /// Withdraws them all.
  void begin_period() { ++period_; }
  [[nodiscard]] std::uint64_t period() const { return period_; }

 private:
  static constexpr std::size_t kMostKernels = 1024;

  struct Last {
    std::shared_ptr<shadow::Launch> record;
    Execution execution;
    std::uint64_t period = 0;
  };

  std::unordered_map<const shadow::Signature*, Last> last_;
  std::uint64_t period_ = 1;
};

}  // namespace clsan::launch
