#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "checks/twins/build.h"

namespace clsan::launch {

/// The one executable in which a program's kernels with state run on a device. Each executable has its own copy of
/// the program-scope variables, so the first such launch chooses it for the program's life.
struct StateHolder {
  std::shared_ptr<const twins::TwinBuild> twin;  ///< Null if it is the program's own.
  std::string shortfall;                         ///< Why it checks less than the mode promises, if it does.
};

/// The twins of one build of a program: which of them a launch gets, and when another is made.
///
/// The first launch makes one for all kernels. Another follows for a kernel whose proofs assumed smaller groups, or
/// that has outgrown it. Inside a callback there are only those that were made before.
class ProgramTwins : public shadow::Attachment {
 public:
  static std::shared_ptr<ProgramTwins> of(shadow::Program& program);

  explicit ProgramTwins(shadow::Program& program) : program_(program) {}

  /// To be called for each new kernel of the program, while its handle is certain to be valid.
  void kernel_created(const shadow::Signature& signature);

  /// A build with a twin of the kernel that suits the launch. Throws NoTwin.
  std::shared_ptr<const twins::TwinBuild> build_for(const shadow::Signature& kernel, const Device& device,
                                                    const shadow::Geometry& geometry, bool is_deep);

  const StateHolder& state_holder(const Device& device);
  /// Whether some device's variables are in a twin, where the program's own kernels do not see them.
  bool has_state_in_twin();

  /// Builds what any launch from a callback may need. It leaves the program's handle alone, which another thread may
  /// release meanwhile.
  void prepare_for_callbacks(const Device& device);

 private:
  using Build = std::shared_ptr<const twins::TwinBuild>;

  std::unique_lock<std::mutex> lock_for_building();
  std::vector<Build> builds_for(const Device& device, bool is_deep, const std::string& only_kernel);
  const twins::Originals* originals_on(const Device& device);
  Build add(const Device& device, bool is_deep, const std::string& only_kernel, compiler::GroupSize group);
  Build build_for_any_launch(const Device& device, bool is_deep);
  Build choose(const std::string& kernel, const Device& device, const shadow::Geometry& geometry, bool is_deep);
  StateHolder choose_state_holder(const Device& device);

  shadow::Program& program_;
  std::once_flag described_;
  std::mutex building_;  ///< Held through a build, so a callback never takes it.
  std::mutex mutex_;     ///< Guards the rest, to which things are only ever added.
  std::vector<Build> builds_;
  std::map<cl_device_id, twins::Originals> originals_;
  std::map<cl_device_id, StateHolder> state_holders_;
  std::set<cl_device_id> prepared_;
};

}  // namespace clsan::launch
