#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "checks/twins/originals.h"
#include "compiler/protocol/twin.h"
#include "programs/builders.h"
#include "shadow/launch.h"

namespace clsan::twins {

/// Why a launch cannot have some twin, as the end of a sentence. Nothing means that it can.
using Refusal = std::optional<std::string>;

/// A program's twin as one device's driver has built it.
struct TwinBuild : std::enable_shared_from_this<TwinBuild> {
  /// Null unless it has a twin that can take the kernel's place.
  [[nodiscard]] const compiler::TwinKernelInfo* find(const std::string& kernel) const;
  [[nodiscard]] bool is_meant_for(const std::string& kernel) const {
    return kernels.empty() || kernels.contains(kernel);
  }
  [[nodiscard]] std::string why_not(const std::string& kernel) const;
  [[nodiscard]] Refusal create_kernel(const shadow::Signature& signature, Owned<cl_kernel>& kernel) const;
  /// Whether the checks that it leaves out are proven for this launch.
  [[nodiscard]] bool suits(const compiler::TwinKernelInfo& kernel, cl_device_id on,
                           const shadow::Geometry& geometry) const;

  /// Adds the launch to the kernel's work, if a build for that kernel alone would run it faster.
  void count_work(const compiler::TwinKernelInfo& kernel, const shadow::Geometry& geometry) const;
  /// Whether such a build would, and the kernel's work has reached `enough` work-items.
  [[nodiscard]] bool should_specialise(const compiler::TwinKernelInfo& kernel, const shadow::Geometry& geometry,
                                       std::int64_t enough) const;
  void never_specialise(const compiler::TwinKernelInfo& kernel) const;

  cl_device_id device = nullptr;
  compiler::GroupSize largest_group{};
  std::set<std::string> kernels;  ///< Those that it was asked to have; empty for all.
  std::string only_kernel;        ///< Set if it is that kernel's faster twin.
  bool is_for_gpu = false;
  bool is_deep = false;
  bool is_lean = false;
  bool precedes_faster_twin = false;  ///< A kernel's own twin would have cheaper checks.
  /// The work-items launched so far, by kernel. It is negative once no further build is to be tried.
  mutable std::vector<std::atomic<std::int64_t>> work;
  std::shared_ptr<const compiler::Twin> twin;
  std::uint32_t first_tag = 0;  ///< Its kernels are told apart in logs by this plus their index.
  Hidden<cl_program> program;   ///< Null if there is no twin.
  std::string failure;          ///< Why not.
  /// Kernels whose twins would not behave as they do, and why.
  std::map<std::string, std::string> unfit;
};

/// A twin for a launch, or why there is none.
struct Offer {
  const TwinBuild* build = nullptr;
  const compiler::TwinKernelInfo* kernel = nullptr;
  std::string refusal;
  bool expects_faster = false;  ///< A faster twin is under way, or is to be once the device has caught up.
};

/// The one executable in which a program's kernels with state run on a device. Each executable has its own copy of
/// the program-scope variables, so the first such launch chooses it for the program's life.
struct StateHolder {
  std::shared_ptr<const TwinBuild> twin;  ///< Null if it is the program's own.
  std::string refusal;                    ///< Why it checks less than the mode promises, if it does.
};

/// Rewrites the program and has the driver build it. The result says so if either fails.
std::shared_ptr<const TwinBuild> build_twin(compiler::TwinRequest request, const std::string& only_kernel,
                                            programs::Purpose purpose, const Originals& originals,
                                            ContextResources& resources, const Device& device);

}  // namespace clsan::twins
