#include "launch/plan.h"

#include <utility>

#include "checks/bounds/evaluate.h"

namespace clsan::launch {
namespace {

using report::Gap;

// A fault usually shows in a kernel's first launches, so each of these gets a record and a stack of its own.
constexpr std::uint64_t kWarmUpLaunches = 256;
constexpr std::string_view kAfterWarmUp = "a kernel has had its first 256 launches";
// These get a scan of their own too: the first launches of the process, and those of each kernel,
constexpr std::uint64_t kFirstInProcess = 256;
constexpr std::uint64_t kFirstOfKernel = 16;
// and one whose arguments or sizes change after they have stayed the same for so many.
constexpr std::uint64_t kSettledAfter = 64;
// One launch in so many of each kernel is a spot check, which finds the culprit however far the host runs ahead.
constexpr std::uint64_t kSpotCheckEvery = 256;
// Work-items from which a proof is used even during the warm-up.
constexpr size_t kLargeLaunch = size_t{1} << 20;
// Work-items after which a faster twin is likely to repay its build.
constexpr std::int64_t kWorthABuildOnCpu = std::int64_t{1} << 20;
constexpr std::int64_t kWorthABuildOnGpu = std::int64_t{1} << 26;
// In deep mode, the repeats that are likely to repay the build of a cheaper twin. A CPU's driver also compiles a kernel
// at its first launch, so there they must have done this much work too, before they leave for a twin or for a proof.
constexpr std::uint64_t kRepeatsWorthABuild = 32;
constexpr std::uint64_t kRepeatedWorkWorthABuildOnCpu = std::uint64_t{1} << 24;
// After the warm-up, how many accesses in the source a launch is compared with on average.
constexpr std::uint64_t kAccessesForEachLaunch = 8;

/// A kernel with many accesses has only a share of its launches compared, so that their mean cost stays low.
bool is_sampled(const LaunchRequest& request) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::uint64_t accesses = 0;
  for (const auto& parameter : request.signature.parameters)
    accesses += parameter.facts ? parameter.facts->accesses.size() : 0;
  // The numbers are scattered, so as not to fall in step with the program's loops.
  return accesses <= kAccessesForEachLaunch ||
         (request.number * kGoldenRatio >> 32) % accesses < kAccessesForEachLaunch;
}

/// Why no twin at all can take the launch. Null if one may.
const char* obstacle_to_twins(const LaunchRequest& request) {
  if (request.has_unseen_arguments) return "an extension function that clsan does not know sets arguments";
  const cl_uint dimensions = request.geometry.dimensions;
  if (dimensions < 1 || dimensions > 3 || !request.has_all_arguments) return "its launch is incomplete";
  return request.signature.source ? nullptr : "its source is not analysed";
}

class Planner {
 public:
  Planner(const LaunchRequest& request, TwinProvider& twins, const config::Options& options, LaunchPlan& plan)
      : request_(request), twins_(twins), options_(options), plan_(plan) {}

  void plan(const KernelHistory& history) {
    plan_.is_warm_up = !is_past_warm_up(history.launches);
    plan_.execution.is_excluded = request_.is_excluded;
    choose_executable();
    choose_following(history);
  }

 private:
  void choose_executable() {
    const twins::StateHolder* holder = nullptr;
    if (request_.signature.has_state && uses_twins(options_)) holder = &twins_.state_holder(uses_deep_twins(options_));
    if (holder && holder->twin) return stay_with_state(*holder);
    if (request_.is_excluded) return;
    if (may_use_proof() && twins_.is_proven_safe()) {
      plan_.execution.is_proven = plan_.execution.is_safe = true;
      return;
    }
    if (!uses_twins(options_)) return;
    if (const char* obstacle = obstacle_to_twins(request_)) return fall_back(Gap::no_twin, obstacle);
    if (holder) return fall_back(Gap::no_twin, holder->refusal);
    if (uses_deep_twins(options_) && options_.trust_repeats && try_as_repeat()) return;
    if (!uses_deep_twins(options_) || !try_twin(true)) try_twin(false);
  }

  /// No proof, exclusion or fall-back may take the kernel to another executable, which has other variables.
  void stay_with_state(const twins::StateHolder& holder) {
    if (obstacle_to_twins(request_)) return fall_back(Gap::split_state, "");
    use_twin(*holder.twin, *holder.twin->find(request_.signature.name));
    plan_.has_state = true;
    if (request_.is_excluded) return fall_back(Gap::excluded_with_state, "");
    if (!holder.refusal.empty()) fall_back(Gap::no_deep_twin, holder.refusal);
  }

  /// A proof replaces only the checks of bounds, so it is of no use where more is looked for.
  [[nodiscard]] bool may_use_proof() const {
    if (!request_.signature.is_provable() || request_.has_unseen_arguments || uses_deep_twins(options_)) return false;
    if (options_.nan && uses_twins(options_)) return false;
    if (options_.early_proofs && !request_.is_on_cpu) return true;
    return !plan_.is_warm_up || request_.geometry.work_items() >= kLargeLaunch;
  }

  /// The cheaper twin is asked for before the precedent has finished, since the host may be far ahead of the device.
  bool try_as_repeat() {
    const twins::Prospect prospect = twins_.prospect();
    if (!prospect.is_hopeful) return false;
    const bool is_frequent = prospect.launches >= kRepeatsWorthABuild;
    const bool is_busy = request_.is_on_cpu ? is_frequent && prospect.work >= kRepeatedWorkWorthABuildOnCpu
                                            : is_frequent || std::cmp_greater_equal(prospect.work, kWorthABuildOnGpu);
    if (!is_busy && (request_.is_on_cpu || !options_.early_proofs)) return false;
    const bool is_proven = request_.signature.is_provable() && !options_.nan && twins_.is_proven_safe();
    const twins::Offer offer = is_busy && !is_proven ? twins_.ready_twin() : twins::Offer{};
    if (!prospect.is_trusted || (!is_proven && !offer.build)) {
      plan_.is_stopgap = is_busy && (is_proven || offer.build || offer.expects_faster);
      return false;
    }
    if (offer.build) use_twin(*offer.build, *offer.kernel);
    if (is_proven) plan_.execution.is_proven = plan_.execution.is_safe = true;
    return plan_.is_trusted = plan_.records_writes = true;
  }

  bool try_twin(bool is_deep) {
    twins::Offer offer = twins_.twin(is_deep, request_.is_on_cpu ? kWorthABuildOnCpu : kWorthABuildOnGpu);
    offer.build ? use_twin(*offer.build, *offer.kernel)
                : fall_back(is_deep ? Gap::no_deep_twin : Gap::no_twin, std::move(offer.refusal));
    plan_.is_stopgap = is_deep && offer.build && (plan_.is_stopgap || offer.expects_faster);
    return offer.build != nullptr;
  }

  void use_twin(const twins::TwinBuild& build, const compiler::TwinKernelInfo& kernel) {
    plan_.execution.twin = &build;
    plan_.execution.is_safe =
        kernel.knows_all_origins && !options_.perform_bad_accesses && !request_.performs_bad_accesses;
    plan_.records_writes = build.is_deep && kernel.sees_all_writes;
  }

  void fall_back(Gap gap, std::string reason) {
    plan_.gap = gap;
    plan_.reason = std::move(reason);
  }

  void choose_following(const KernelHistory& history) {
    const auto& [twin, is_proven, is_excluded, is_safe] = plan_.execution;
    const bool is_early = plan_.is_warm_up && (request_.number <= kFirstInProcess || history.launches < kFirstOfKernel);
    plan_.guards_process = is_early || (plan_.is_warm_up && history.launches % kFirstOfKernel == 0);
    const bool is_doubtful =
        history.is_suspected || (history.has_changed && history.unchanged_launches >= kSettledAfter);
    plan_.scans_at_once = !is_excluded && (is_safe ? is_early && request_.has_event : is_early || is_doubtful);
    plan_.scans_at_once |= request_.is_captured && !is_excluded;
    plan_.is_spot_check = !is_excluded && !is_safe && (history.launches + 1) % kSpotCheckEvery == 0;
    plan_.is_recorded_alone = (plan_.is_warm_up && !is_excluded) || plan_.scans_at_once || plan_.is_spot_check;
    plan_.keeps_stack = plan_.is_recorded_alone || request_.needs_stack;
    plan_.counts_as_instrumented = !is_excluded && (twin || (is_proven && uses_twins(options_)));
    plan_.uses_stand_ins = !twin && !is_proven && !is_excluded;
    if (!plan_.is_warm_up) plan_.objection_to_stand_ins = kAfterWarmUp;
    plan_.compares_with_source = !is_excluded && request_.signature.source &&
                                 (plan_.is_warm_up || (history.has_changed && is_sampled(request_))) &&
                                 request_.has_all_arguments && bounds::is_regular(request_.geometry);
  }

  const LaunchRequest& request_;
  TwinProvider& twins_;
  const config::Options& options_;
  LaunchPlan& plan_;
};

}  // namespace

LaunchPlan plan_launch(const LaunchRequest& request, const KernelHistory& history, TwinProvider& twins,
                       const config::Options& options) {
  LaunchPlan plan;
  Planner{request, twins, options, plan}.plan(history);
  return plan;
}

bool is_past_warm_up(std::uint64_t launches) { return launches >= kWarmUpLaunches; }

bool uses_twins(const config::Options& options) { return options.mode != config::Mode::fast; }

bool uses_deep_twins(const config::Options& options) {
  return options.mode == config::Mode::deep && (options.races || options.uninit_reads || options.barriers);
}

}  // namespace clsan::launch
