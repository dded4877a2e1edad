#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "checks/twins/kernel.h"
#include "checks/twins/program_twins.h"
#include "launch/plan.h"

namespace clsan::launch {

/// Answers a plan's questions for one launch of a real kernel, mostly from what it remembers of the kernel's last one.
/// From the first question about a twin it holds the kernel's `launching` lock.
class KernelTwins final : public TwinProvider {
 public:
  KernelTwins(shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry);

  bool is_proven_safe() override;
  twins::Offer twin(bool is_deep, std::int64_t work_for_own_build) override;
  twins::Prospect prospect() override;
  twins::Offer ready_twin() override;
  const twins::StateHolder& state_holder(bool may_be_deep) override;

  /// Null unless a plan has asked for the prospect.
  [[nodiscard]] twins::Repeat* repeat() { return repeat_.get(); }

  /// Gives the kernel object of the plan's twin, with the program's arguments.
  [[nodiscard]] twins::Refusal bind(const twins::TwinBuild& build, twins::TwinKernel*& twin);
  /// Tells that the twin did not take this launch, so that the next plan does without it.
  void refuse(const twins::TwinBuild& build, std::string reason);
  /// For a plan without a twin.
  void unlock() { lock_ = {}; }

 private:
  struct Remembered;

  Remembered& lock_and_recall();
  bool must_avoid_lean_twin(Remembered& remembered) const;

  shadow::Kernel& kernel_;
  const Device& device_;
  const shadow::Geometry& geometry_;
  std::unique_lock<shadow::Kernel::Mutex> lock_;
  std::shared_ptr<twins::ProgramTwins> program_;  ///< Keeps what state_holder() returned.
  std::array<twins::Refusal, 2> refusals_;        ///< Of the precise twin and of the deep one.
  std::unique_ptr<twins::Repeat> repeat_;
  bool may_leave_deep_twins_ = false;
};

}  // namespace clsan::launch
