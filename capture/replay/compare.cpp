// Both sides of a comparison are replays of the program's own kernel, with no layer. Most launches take just those two.
// Where they differ, each further step costs more replays:
//
//   1. Is it rounding? The launch is run from perturbed inputs.
//   2. Is the kernel at fault? It is run in deep mode.
//   3. Unless that finds an error: is it harmless? Atomics may show their order, or unwritten bytes their contents. The
//      sides may agree once nothing is fused, or once they have the same local size. The kernel may magnify the error
//      of a built-in function.
//   4. Is a compiler at fault? Each side is built unoptimised.

#include "capture/replay/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "capture/replay/describe.h"
#include "capture/replay/skew.h"
#include "capture/replay/trial.h"
#include "support/text.h"

namespace clsan::capture {
namespace {

using Outcome = Verdict::Outcome;

/// Those faults that change results, the likeliest first, each as it follows "a replay in deep mode finds".
constexpr auto kCauses = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"oob-write", "a write out of bounds"},
    {"oob-read", "a read out of bounds"},
    {"barrier-divergence", "barrier divergence"},
    {"data-race", "a data race"},
    {"uninit-read", "a read of uninitialised memory"},
    {"use-after-release", "a use of freed memory"},
    {"misaligned-access", "a misaligned access"},
    {"readonly-write", "a write to read-only memory"},
    {"divide-by-zero", "an integer division by zero"},
    {"finite-math", "a test that fast math may remove"},
});

auto row_of(const Cause& finding) {
  return std::ranges::find(kCauses, finding.kind, &decltype(kCauses)::value_type::first);
}
bool is_known_cause(const Cause& finding) { return row_of(finding) != kCauses.end(); }
auto rank_of(const Cause& finding) { return std::pair{finding.severity != "error", row_of(finding)}; }

struct Side {
  [[nodiscard]] bool has_died() const { return result.ending == Trial::Result::Ending::died; }
  [[nodiscard]] const Contents& outputs() const { return result.outputs.front(); }
  [[nodiscard]] std::string where() const {
    if (setting.flavour.is_unoptimised) return "when built unoptimised";
    return result.device.empty() ? "on one of the devices" : "on " + result.device;
  }
  [[nodiscard]] Trial::Setting unoptimised() const { return {setting.device, {.is_unoptimised = true}}; }
  [[nodiscard]] Trial::Setting exact() const {
    return {setting.device, {.is_unoptimised = setting.flavour.is_unoptimised, .is_exact = true}};
  }
  [[nodiscard]] Trial::Setting skewed(std::int64_t ulps) const { return {setting.device, {.skew = ulps}}; }
  [[nodiscard]] Trial::Setting in_groups_of_one() const {
    Trial::Setting changed = setting;
    changed.vary = [](Capture& inputs, unsigned) { inputs.local_size.assign(inputs.global_size.size(), 1); };
    return changed;
  }

  Trial::Setting setting;
  Trial::Result result;
};

/// Both sides get the same bytes, so what nothing has written cannot be why they differ. As zeros it cannot turn into
/// NaNs or subnormals either, which devices treat in their own ways.
void clear_unwritten(Block& block) {
  for (const auto& [offset, size] : block.unwritten())
    std::fill_n(&block.data.bytes[offset - block.data_offset], size, 0);
  block.written = {};
}

/// OpenCL sets no bound on the error of that, and GPUs weigh pixels with as few as 8 bits.
bool may_filter_linearly(const Capture& capture) {
  const auto is_linear = [](const Argument& it) { return it.sampler && it.sampler->filter_mode == CL_FILTER_LINEAR; };
  const auto is_image = [](const Object& it) { return it.image.has_value(); };
  return std::ranges::any_of(capture.arguments, is_linear) ||
         (std::ranges::any_of(capture.objects, is_image) && mentions(capture.program, "CLK_FILTER_LINEAR"));
}

class Comparison {
 public:
  Comparison(const Capture& capture, const config::Options& options)
      : capture_(capture), options_(options), comparer_(capture, options.compare_tolerance) {
    own_.setting.device.captured = DeviceChoice::Captured::required;
    const std::string name = lower_case(options.compare_with);
    reference_.setting = name == "unoptimised" || name == "unoptimized"
                             ? own_.unoptimised()
                             : Trial::Setting{{options.compare_with, DeviceChoice::Captured::avoided}};
  }

  Verdict verdict() {
    std::tie(own_.result, reference_.result) = run_both(own_.setting, reference_.setting);
    for (const Side* side : {&reference_, &own_}) {
      if (side->result.ending == Trial::Result::Ending::no_device) return {Outcome::no_reference, side->result.reason};
    }
    if (own_.result.has_finished() && reference_.result.has_finished()) return on_results();
    if (own_.has_died() && reference_.result.has_finished()) return on_death(own_, reference_);
    if (reference_.has_died() && own_.result.has_finished()) return on_death(reference_, own_);
    const Side& failed = own_.result.has_finished() ? reference_ : own_;
    return {Outcome::not_compared, fmt::format("{}, {}", failed.where(), failed.result.reason)};
  }

 private:
  [[nodiscard]] Trial::Result run(Trial::Setting setting) const {
    return Trial{capture_, std::move(setting), options_}.wait();
  }

  [[nodiscard]] std::pair<Trial::Result, Trial::Result> run_both(Trial::Setting one, Trial::Setting other) const {
    Trial first{capture_, std::move(one), options_};
    Trial second{capture_, std::move(other), options_};
    return {first.wait(), second.wait()};
  }

  [[nodiscard]] bool agree(const Trial::Result& one, const Trial::Result& other) const {
    return one.has_finished() && other.has_finished() && comparer_.between(one.outputs[0], other.outputs[0]).empty();
  }

  [[nodiscard]] std::vector<Contents> perturbed_outputs(const Side& side) const {
    Trial::Setting setting = side.setting;
    setting.runs = Comparer::kRuns;
    setting.vary = [this](Capture& inputs, unsigned number) { comparer_.perturb(inputs, number); };
    return run(std::move(setting)).outputs;
  }

  Verdict on_results() {
    const bool allows_rounding = options_.compare_tolerance > 0;
    std::vector<Difference> differences = comparer_.between(own_.outputs(), reference_.outputs());
    std::vector<Contents> perturbed;
    if (!differences.empty() && allows_rounding) {
      perturbed = perturbed_outputs(own_);
      differences = comparer_.between(own_.outputs(), reference_.outputs(), perturbed);
    }
    if (differences.empty()) return {};

    replay_in_deep_mode();
    if (!has_certain_cause()) {
      if (const auto doubt = doubt_about(differences))
        return {Outcome::not_compared, fmt::format("its results differ, but {}", *doubt)};
      if (allows_rounding && (agree_when_exact() || magnifies_errors_of_functions(std::move(perturbed)))) return {};
    }
    Verdict verdict = describe_differences(capture_, differences, own_.where(), reference_.where());
    explain(verdict);
    return verdict;
  }

  /// Why a correct kernel might give those differences.
  [[nodiscard]] std::optional<std::string_view> doubt_about(const std::vector<Difference>& differences) const {
    if (capture_.depends_on_order) return "they may depend on the order of its atomics";
    // Deep mode only warns of a value that is partly written.
    if (is_checked_ && cause_ && cause_->kind == "uninit-read") return "it stores members or lanes that it never set";
    if (std::ranges::all_of(differences, &Difference::may_be_padding))
      return "only in a union or an array of structs, which may have padding";
    if (options_.compare_tolerance > 0 && may_filter_linearly(capture_))
      return "it may read an image through a linear filter, whose precision is up to the device";
    if (depends_on_local_size()) return "they depend on the local size, which the launch leaves to the driver";
    return std::nullopt;
  }

  /// A miscompilation may vanish in groups of one too, but then the results are those of the sound side.
  [[nodiscard]] bool depends_on_local_size() const {
    if (!capture_.local_size.empty()) return false;
    const auto [own, reference] = run_both(own_.in_groups_of_one(), reference_.in_groups_of_one());
    return agree(own, reference) && !agree(own, own_.result) && !agree(reference, reference_.result);
  }

  Verdict on_death(const Side& dead, const Side& alive) {
    replay_in_deep_mode();
    // The program does not depend on the reference, so its driver's trouble is no finding.
    if (&dead == &reference_ && !has_certain_cause())
      return {Outcome::not_compared, fmt::format("{}, {}", dead.where(), dead.result.reason)};
    Verdict verdict{Outcome::different, fmt::format("Run by itself, launch {} finishes {}. It dies {}: {}.",
                                                    capture_.launch, alive.where(), dead.where(), dead.result.reason)};
    explain(verdict);
    return verdict;
  }

  /// A fused multiply-add or an inexact division can tip a comparison or a conversion, and an iteration can magnify it
  /// without bound.
  [[nodiscard]] bool agree_when_exact() const {
    const auto [own, reference] = run_both(own_.exact(), reference_.exact());
    return agree(own, reference);
  }

  /// The same goes for the last bits of a function such as sin.
  [[nodiscard]] bool magnifies_errors_of_functions(std::vector<Contents> perturbed) const {
    const std::int64_t ulps = comparer_.perturbation_of(Scalar::float32);
    if (perturbed.empty() || skewed_functions(capture_.program, ulps).empty()) return false;
    auto [up, down] = run_both(own_.skewed(ulps), own_.skewed(-ulps));
    for (Trial::Result* result : {&up, &down}) std::ranges::move(result->outputs, std::back_inserter(perturbed));
    return comparer_.between(own_.outputs(), reference_.outputs(), perturbed).empty();
  }

  [[nodiscard]] bool has_certain_cause() const { return cause_ && cause_->severity == "error"; }

  /// Reliance on lockstep is only a warning on a device that runs in step, so the reference may have more to say.
  void replay_in_deep_mode() {
    const auto is_shallow = [](const std::string& gap) { return gap == "no-twin" || gap == "no-deep-twin"; };
    for (const Side* side : {&own_, &reference_}) {
      const Trial::Result deep = run({.device = side->setting.device, .is_in_deep_mode = true});
      for (const Cause& found : deep.log.findings) {
        if (is_known_cause(found) && (!cause_ || rank_of(found) < rank_of(*cause_))) cause_ = found;
      }
      is_checked_ |= deep.has_finished() && std::ranges::none_of(deep.log.gaps, is_shallow);
      if (has_certain_cause() || (is_checked_ && !cause_) || reference_.setting.flavour.is_unoptimised) return;
    }
  }

  /// The side whose optimised build is the odd one out. Null if there is none.
  [[nodiscard]] const Side* miscompiled_side() const {
    if (reference_.setting.flavour.is_unoptimised) return &own_;
    const auto [own, reference] = run_both(own_.unoptimised(), reference_.unoptimised());
    if (agree(own, reference_.result)) return &own_;
    return agree(reference, own_.result) ? &reference_ : nullptr;
  }

  void explain(Verdict& verdict) const {
    if (cause_) {
      verdict.details.push_back(fmt::format("{}: a replay in deep mode finds {} [{}]. {}",
                                            has_certain_cause() ? "cause" : "possible cause", row_of(*cause_)->second,
                                            cause_->kind, cause_->message));
      verdict.hint = cause_->hint;
      verdict.cause = cause_;
      if (has_certain_cause()) return;
    } else {
      verdict.details.emplace_back(is_checked_
                                       ? "A replay in deep mode finds no fault in the kernel."
                                       : "The kernel could not be replayed in deep mode, so it may have a race.");
    }
    const Side* side = is_checked_ ? miscompiled_side() : nullptr;
    if (side) {
      verdict.details.push_back(
          fmt::format("{} only the optimised build {} differs, so the driver's compiler is the likely culprit.",
                      cause_ ? "If that is harmless:" : "cause:", side->where()));
    }
    if (cause_) return;
    if (side) {
      verdict.hint =
          "rule out signed overflow and other undefined arithmetic. Then build with -cl-opt-disable or try another "
          "driver; --capture and 'clsan replay --write-c' make a program for a bug report.";
    } else if (capture_.local_size.empty()) {
      verdict.hint = "the launch leaves the local size to the driver. If the results depend on it, give one.";
    } else {
      verdict.hint =
          "look for what OpenCL leaves to the device, such as the size of sub-groups, predefined macros and "
          "conversions out of range. If the values are merely inexact, raise --compare-tolerance.";
    }
  }

  const Capture& capture_;
  const config::Options& options_;
  Comparer comparer_;
  Side own_;
  Side reference_;
  bool is_checked_ = false;  ///< By a deep twin.
  std::optional<Cause> cause_;
};

}  // namespace

Verdict compare(Capture capture, const config::Options& options) {
  std::ranges::for_each(capture.blocks, clear_unwritten);
  return Comparison{capture, options}.verdict();
}

}  // namespace clsan::capture
