#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "checks/twins/build.h"

namespace clsan::twins {

/// What a launch asks of its program's twins.
struct Wish {
  const Device& device;
  const shadow::Geometry& geometry;
  bool is_deep = false;
  std::int64_t work_for_own_build = 0;  ///< The work-items after which a kernel gets a build of its own.
};

/// The twins of one build of a program: which of them a launch gets, and when another is made.
///
/// The first launch makes one for all kernels. Another follows for a kernel whose proofs assumed smaller groups, or
/// that has done enough work to repay a faster one. Inside a callback there are only those that were made before.
class ProgramTwins {
 public:
  static std::shared_ptr<ProgramTwins> of(shadow::Program& program);

  explicit ProgramTwins(shadow::Program& program) : program_(program) {}

  /// To be called for each new kernel of the program, while its handle is certain to be valid.
  void kernel_created(const shadow::Signature& signature);

  /// A build with a twin of the kernel that suits the launch. The kernel has no program-scope variables.
  Offer build_for(const std::string& kernel, const Wish& wish);

  /// `may_be_deep` counts only in the call that chooses it.
  const StateHolder& state_holder(const Device& device, bool may_be_deep);
  /// Whether some device's variables are in a twin, where the program's own kernels do not see them.
  bool has_state_in_twin();

  /// Builds what any launch from a callback may need. It leaves the program's handle alone, which another thread may
  /// release meanwhile.
  void prepare_for_callbacks(const Device& device, bool may_be_deep);

 private:
  using Build = std::shared_ptr<const TwinBuild>;
  using BuildMutex = RankedMutex<LockRank::twin_builds>;

  std::unique_lock<BuildMutex> lock_for_building();
  std::vector<Build> builds_for(const Device& device, bool is_deep, const std::string& only_kernel);
  const Originals* originals_on(const Device& device);
  /// Null in a callback, and if the source is not analysed.
  Build add(const Device& device, bool is_deep, const std::string& only_kernel, compiler::GroupSize group);
  Build build_for_any_launch(const Device& device, bool is_deep);
  Build choose(const std::string& kernel, const Wish& wish);
  StateHolder choose_state_holder(const Device& device, bool may_be_deep);

  shadow::Program& program_;
  std::once_flag described_;
  BuildMutex building_;  ///< Held through a build, so a callback never takes it.
  ObjectMutex mutex_;    ///< Guards the rest, to which things are only ever added.
  std::vector<Build> builds_;
  std::map<cl_device_id, Originals> originals_;
  std::map<cl_device_id, StateHolder> state_holders_;
  std::set<cl_device_id> prepared_;
};

}  // namespace clsan::twins
