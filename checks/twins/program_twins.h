#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "checks/twins/order.h"

namespace clsan::twins {

/// What a launch asks of its program's twins.
struct Wish {
  const Device& device;
  const shadow::Geometry& geometry;
  bool is_deep = false;
  std::int64_t work_for_own_build = 0;  ///< The work-items after which a kernel gets a build of its own.
  bool avoids_own_build = false;        ///< The device has refused that build such a launch.
  bool avoids_lean_twin = false;        ///< In deep mode, where a kernel's own twin need not be lean.
  bool counts_as_work = true;           ///< Not if such launches are likely to leave deep twins soon.
  bool is_judged = false;               ///< See Standing.
};

struct Choice {
  Offer offer;
  std::shared_ptr<const Order> faster;  ///< A twin that is under way. Until it is done, the offer stays the same.
};

/// The twins of one build of a program: which of them a launch gets, and when another is made.
///
/// A common twin serves all kernels. On a CPU the first launch begins it. On a GPU it is begun ahead: in parts at once
/// if there are builders for them, and else when most of the kernels are likely to run. Until then a launch gets one
/// for the kernels that have been created.
/// Another follows for a kernel whose proofs assumed smaller groups. Launches wait for those, but not for the faster
/// twin of a kernel that has done enough work to repay one. Inside a callback there are only those that were made
/// before.
class ProgramTwins {
 public:
  static std::shared_ptr<ProgramTwins> of(shadow::Program& program);

  /// Begins the twins for what the driver is about to build, where that is likely to pay.
  static Orders order_ahead(const shadow::Context& context, const shadow::Analyses& analyses, bool is_deep);

  explicit ProgramTwins(shadow::Program& program) : program_(program) {}

  /// Takes what order_ahead() gave for this build.
  void adopt(const Orders& orders);

  /// Asks the driver about the kernels that twins have to match. The program's handle must be valid.
  void describe_originals_once();
  /// To be called for each new kernel of the program, while its handle is certain to be valid.
  void kernel_created(const shadow::Signature& signature, bool is_deep);

  /// A build with a twin of the kernel that suits the launch. The kernel has no program-scope variables.
  Choice build_for(const std::string& kernel, const Wish& wish);

  /// The same for a twin that is not deep, if one is ready. It begins the first that would serve, and never waits.
  Choice ready_build_for(const std::string& kernel, const Wish& wish);

  /// `may_be_deep` counts only in the call that chooses it.
  const StateHolder& state_holder(const Device& device, bool may_be_deep);
  /// Whether some device's variables are in a twin, where the program's own kernels do not see them.
  bool has_state_in_twin();

  /// Builds what a launch from a callback may need, perhaps only for the kernels that have been created. It leaves
  /// the program's handle alone, which another thread may release meanwhile.
  void prepare_for_callbacks(const Device& device, bool may_be_deep);

 private:
  using Build = std::shared_ptr<const TwinBuild>;
  using BuildMutex = RankedMutex<LockRank::twin_builds>;

  std::unique_lock<BuildMutex> lock_for_building();
  Orders orders_for(const Variant& variant);
  void expect_created(const Orders& orders);
  /// Outside a callback it waits for them. It passes over the parts that have none of the kernels, if any are named.
  std::vector<Build> common_builds(const Device& device, bool is_deep, const std::set<std::string>& kernels = {});
  /// Whether the next common twin is to suit every launch.
  bool has_enough_specialised(const Device& device, bool is_deep);
  const Originals* originals_on(const Device& device);
  /// Null in a callback, and if the source is not analysed.
  std::shared_ptr<const Order> order(const Device& device, bool is_deep, const std::string& only_kernel,
                                     compiler::GroupSize group, std::set<std::string> kernels = {},
                                     bool may_be_lean = true);
  Build add_common(const Device& device, bool is_deep, compiler::GroupSize group, std::set<std::string> kernels = {});
  bool builds_in_parts(const Device& device);
  /// Adds a build if a kernel that has been created is in none, and gives the latest.
  Build build_for_created(const Device& device, bool is_deep);
  Build build_for_any_launch(const Device& device, bool is_deep);
  Build choose_common(const std::string& kernel, const Wish& wish);
  /// Null if the kernel can have no more builds of its own.
  std::shared_ptr<const Order> order_faster(const Offer& common, const Wish& wish);
  StateHolder choose_state_holder(const Device& device, bool may_be_deep);

  shadow::Program& program_;
  std::once_flag described_;
  BuildMutex building_;  ///< Held while a build is awaited, so a callback never takes it.
  ObjectMutex mutex_;    ///< Guards the rest, to which things are only ever added.
  Orders orders_;
  std::map<std::string, size_t> created_;  ///< The kernels that are not excluded, with their positions in the source.
  size_t kernels_in_source_ = 0;
  bool is_too_late_for_ahead_ = false;
  std::map<cl_device_id, Originals> originals_;
  std::map<cl_device_id, StateHolder> state_holders_;
  std::map<cl_device_id, size_t> prepared_;  ///< For callbacks, when so many kernels had been created.
};

}  // namespace clsan::twins
