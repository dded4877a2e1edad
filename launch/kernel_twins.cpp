#include "launch/kernel_twins.h"

#include "checks/bounds/formula_arguments.h"
#include "checks/bounds/proof.h"
#include "checks/twins/findings/lockstep.h"
#include "checks/twins/lean.h"
#include "checks/twins/standing.h"
#include "config/current.h"
#include "report/attempt.h"

namespace clsan::launch {

/// Guarded by the kernel's `launching` lock.
struct KernelTwins::Remembered : shadow::State {
  explicit Remembered(const shadow::Signature& signature) : standing(twins::Standing::of(signature)) {}

  struct Proof {
    std::shared_ptr<const shadow::Arguments> arguments;
    shadow::Geometry geometry;
    bool is_safe = false;
  };
  struct Leanness {
    std::shared_ptr<const shadow::Arguments> arguments;
    bool suit = false;
  };
  /// Which build a launch gets depends only on its device and its local size.
  struct Refused {
    cl_device_id device = nullptr;
    std::optional<std::array<size_t, 3>> local;
    std::string reason;
  };

  void retire() override {
    proof = {};
    leanness = {};
    kernels = {};
    faster = {};
  }

  const twins::Standing& standing;
  Proof proof;
  Leanness leanness;
  std::array<std::unique_ptr<twins::TwinKernel>, 2> kernels;  ///< The precise and the deep one, as for the next.
  std::array<Refused, 2> refused;
  std::array<std::shared_ptr<const twins::Order>, 2> faster;
  /// A faster twin may need more registers than the common one, and so take only smaller work-groups.
  std::optional<shadow::Geometry> too_large_for_faster;
};

KernelTwins::KernelTwins(shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry)
    : kernel_(kernel), device_(device), geometry_(geometry) {}

KernelTwins::Remembered& KernelTwins::lock_and_recall() {
  if (!lock_) lock_ = std::unique_lock{kernel_.launching};
  return kernel_.state<Remembered>(*kernel_.signature);
}

bool KernelTwins::is_proven_safe() {
  bool is_safe = false;
  report::attempt([&] {
    Remembered::Proof& last = lock_and_recall().proof;
    if (last.arguments && last.arguments != kernel_.arguments &&
        bounds::FormulaArguments::of(*kernel_.signature).are_alike(last.arguments->list, kernel_.arguments->list))
      last.arguments = kernel_.arguments;
    if (last.arguments != kernel_.arguments || last.geometry != geometry_) {
      const bounds::Inputs inputs{kernel_.arguments->list, geometry_};
      const bool has_good_values =
          !uses_twins(config::current()) || bounds::has_proven_values(*kernel_.signature, inputs);
      last = {kernel_.arguments, geometry_, has_good_values && bounds::is_proven_safe(*kernel_.signature, inputs)};
    }
    is_safe = last.is_safe;
  });
  return is_safe;
}

bool KernelTwins::must_avoid_lean_twin(Remembered& remembered) const {
  if (!twins::has_lean_twins(device_)) return false;
  Remembered::Leanness& last = remembered.leanness;
  if (last.arguments != kernel_.arguments)
    last = {kernel_.arguments, twins::suit_lean_twin(*kernel_.arguments, *kernel_.signature)};
  const twins::Standing& standing = remembered.standing;
  // Each scope is to have its own report of lockstep, which only a full twin can give.
  return !last.suit || standing.has_faulted ||
         (standing.relies_on_warps && !twins::is_reported_for_lockstep(*kernel_.signature));
}

twins::Offer KernelTwins::twin(bool is_deep, std::int64_t work_for_own_build) try {
  if (const twins::Refusal& refusal = refusals_.at(is_deep)) return {.refusal = *refusal};
  Remembered& remembered = lock_and_recall();
  const auto& last = remembered.kernels.at(is_deep);
  auto& faster = remembered.faster.at(is_deep);
  const bool avoids_lean_twin = must_avoid_lean_twin(remembered) || (is_deep && remembered.standing.has_many_barriers);
  const bool avoids_own_build = remembered.too_large_for_faster == geometry_ || (avoids_lean_twin && !is_deep);
  if (last && !(last->build().is_lean && avoids_lean_twin) &&
      last->build().suits(last->facts(), device_.handle, geometry_)) {
    const twins::TwinBuild& build = last->build();
    if (!may_leave_deep_twins_) build.count_work(last->facts(), geometry_);
    const bool expects_faster = !avoids_own_build && faster && !faster->is_done();
    const bool stays = avoids_own_build
                           ? build.only_kernel.empty()
                           : expects_faster || !build.should_specialise(last->facts(), geometry_, work_for_own_build);
    if (stays) return {.build = &build, .kernel = &last->facts(), .expects_faster = expects_faster};
  }
  Remembered::Refused& refused = remembered.refused.at(is_deep);
  const auto local = geometry_.has_local ? std::optional{geometry_.local} : std::nullopt;
  if (refused.device == device_.handle && refused.local == local) return {.refusal = refused.reason};

  program_ = twins::ProgramTwins::of(*kernel_.program);
  auto [offer, under_way] = program_->build_for(
      kernel_.signature->name, {device_, geometry_, is_deep, work_for_own_build, avoids_own_build, avoids_lean_twin,
                                !may_leave_deep_twins_, remembered.standing.is_judged});
  faster = std::move(under_way);
  // What cannot be built in a callback may be later.
  if (!offer.build && !in_callback) refused = {device_.handle, local, offer.refusal};
  return offer;
} catch (const std::exception& failure) {
  return {.refusal = failure.what()};
}

twins::Prospect KernelTwins::prospect() {
  if (!repeat_) report::attempt([&] { repeat_ = std::make_unique<twins::Repeat>(kernel_, device_, geometry_); });
  const twins::Prospect prospect = repeat_ ? repeat_->prospect() : twins::Prospect{};
  may_leave_deep_twins_ = prospect.is_hopeful;
  return prospect;
}

twins::Offer KernelTwins::ready_twin() {
  twins::Choice choice;
  report::attempt([&] {
    Remembered& remembered = lock_and_recall();
    if (refusals_.at(0) || remembered.too_large_for_faster == geometry_) return;
    const bool avoids_own_build = must_avoid_lean_twin(remembered);
    const auto& last = remembered.kernels.at(0);
    if (last && last->build().suits(last->facts(), device_.handle, geometry_) &&
        last->build().only_kernel.empty() == avoids_own_build) {
      choice.offer = {&last->build(), &last->facts()};
      return;
    }
    program_ = twins::ProgramTwins::of(*kernel_.program);
    choice = program_->ready_build_for(
        kernel_.signature->name, {.device = device_, .geometry = geometry_, .avoids_own_build = avoids_own_build});
  });
  may_leave_deep_twins_ = choice.offer.build || choice.faster;
  return choice.offer;
}

void KernelTwins::refuse(const twins::TwinBuild& build, std::string reason) {
  if (build.only_kernel.empty()) {
    refusals_.at(build.is_deep) = std::move(reason);
  } else if (build.is_lean && build.is_deep) {
    lock_and_recall().leanness.suit = false;
  } else {
    lock_and_recall().too_large_for_faster = geometry_;
  }
}

const twins::StateHolder& KernelTwins::state_holder(bool may_be_deep) {
  program_ = twins::ProgramTwins::of(*kernel_.program);
  return program_->state_holder(device_, may_be_deep);
}

twins::Refusal KernelTwins::bind(const twins::TwinBuild& build, twins::TwinKernel*& twin) {
  auto& kept = lock_and_recall().kernels.at(build.is_deep);
  if (!kept || &kept->build() != &build) {
    Owned<cl_kernel> handle;
    if (twins::Refusal refusal = build.create_kernel(*kernel_.signature, handle)) return refusal;
    kept = std::make_unique<twins::TwinKernel>(build, std::move(handle), *kernel_.signature);
  }
  twin = kept.get();
  return twin->copy_arguments(kernel_);
}

}  // namespace clsan::launch
