#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "checks/twins/build.h"
#include "checks/twins/repeats/repeat.h"
#include "config/options.h"
#include "report/gaps.h"

/// Decides how a launch runs and how closely it is followed. docs/internals/architecture.md gives the rules as a table.
/// Nothing here calls the driver.
namespace clsan::launch {

struct LaunchRequest {
  const shadow::Signature& signature;
  const shadow::Geometry& geometry;
  std::uint64_t number = 0;
  bool is_on_cpu = false;
  bool is_excluded = false;
  bool has_all_arguments = true;
  bool has_unseen_arguments = false;  ///< The program may have set some through an extension.
  bool has_event = false;
  bool needs_stack = false;  ///< For an option or a replay, however many launches there have been.
  bool performs_bad_accesses = false;
  bool is_captured = false;  ///< Its inputs are kept, so a finding has to tell it from the launches around it.
};

struct KernelHistory {
  std::uint64_t launches = 0;            ///< Of its function, through any kernel object.
  bool has_changed = true;               ///< The arguments or sizes are not those of this object's last launch.
  std::uint64_t unchanged_launches = 0;  ///< Of its function, before this one, if this has changed.
  bool is_suspected = false;             ///< A report has named it among others.
};

/// What a plan has to ask about the launch at hand. An answer may take a build, so it asks no more than it needs.
class TwinProvider {
 public:
  virtual ~TwinProvider() = default;

  /// Whether the source, the arguments and the sizes rule out any bad access.
  virtual bool is_proven_safe() = 0;
  /// A kernel that has done `work_for_own_build` work-items gets a faster twin, where one is to be had.
  virtual twins::Offer twin(bool is_deep, std::int64_t work_for_own_build) = 0;
  /// In deep mode, whether the launch repeats an earlier one.
  virtual twins::Prospect prospect() = 0;
  /// A twin that is not deep, if one is ready. If not, the question begins its build.
  virtual twins::Offer ready_twin() = 0;
  virtual const twins::StateHolder& state_holder(bool may_be_deep) = 0;
};

/// What runs. A launch can share the record of the one before it only if this is the same.
struct Execution {
  bool operator==(const Execution&) const = default;

  const twins::TwinBuild* twin = nullptr;  ///< Null for the program's own kernel.
  bool is_proven = false;
  bool is_excluded = false;  ///< It is followed only so that no other kernel is blamed for what it does.
  bool is_safe = false;      ///< It writes only inside its arguments and cannot kill the device, so it needs no scan.
};

struct LaunchPlan {
  Execution execution;
  bool has_state = false;   ///< Its program-scope variables are in a twin, so that there is no other plan to try.
  bool is_trusted = false;  ///< It repeats a clean launch of a deep twin, and so needs none.
  bool is_stopgap = false;  ///< It runs a deep twin only because a cheaper way is not ready yet.
  bool is_warm_up = false;
  bool is_recorded_alone = false;  ///< Even if it repeats the last launch.
  bool scans_at_once = false;      ///< A checkpoint follows it directly.
  bool is_spot_check = false;      ///< A checkpoint follows it if kernels would otherwise share the blame.
  bool guards_process = false;     ///< The handlers of fatal signals are put in front of the program's again.
  bool keeps_stack = false;
  bool compares_with_source = false;
  bool records_writes = false;
  bool counts_as_instrumented = false;
  bool uses_stand_ins = false;
  std::string_view objection_to_stand_ins;  ///< Then it gets only a note where it would need one.

  std::optional<report::Gap> gap;  ///< Why this is less than the mode promises.
  std::string reason;              ///< For the gap's text.
};

LaunchPlan plan_launch(const LaunchRequest& request, const KernelHistory& history, TwinProvider& twins,
                       const config::Options& options);

/// For a kernel that has had so many launches.
bool is_past_warm_up(std::uint64_t launches);
bool uses_twins(const config::Options& options);
bool uses_deep_twins(const config::Options& options);

}  // namespace clsan::launch
