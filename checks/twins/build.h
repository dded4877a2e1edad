#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <vector>

#include "checks/twins/originals.h"
#include "compiler/protocol/twin.h"
#include "shadow/launch.h"

namespace clsan::twins {

/// Why a launch runs without a twin.
struct NoTwin : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A program's twin as one device's driver has built it.
struct TwinBuild {
  /// Null unless it has a twin that can take the kernel's place.
  [[nodiscard]] const compiler::TwinKernelInfo* find(const std::string& kernel) const;
  [[nodiscard]] std::string why_not(const std::string& kernel) const;
  /// Throws NoTwin.
  [[nodiscard]] Owned<cl_kernel> create_kernel(const shadow::Signature& signature) const;
  /// Whether the checks that it leaves out are proven for this launch.
  [[nodiscard]] bool suits(const compiler::TwinKernelInfo& kernel, cl_device_id on,
                           const shadow::Geometry& geometry) const;
  /// Counts the launch, and tells whether the kernel has by now done enough work to earn a build of its own.
  [[nodiscard]] bool is_outgrown(const compiler::TwinKernelInfo& kernel, const shadow::Geometry& geometry) const;

  cl_device_id device = nullptr;
  compiler::GroupSize largest_group{};
  std::string only_kernel;
  bool is_for_gpu = false;
  bool is_deep = false;
  /// The work-items launched so far, by kernel. It is negative once no further build is to be tried.
  mutable std::vector<std::atomic<std::int64_t>> work;
  std::shared_ptr<const compiler::Twin> twin;
  std::uint32_t first_tag = 0;  ///< Its kernels are told apart in logs by this plus their index.
  Hidden<cl_program> program;   ///< Null if there is no twin.
  std::string failure;          ///< Why not.
  /// Kernels whose twins would not behave as they do, and why.
  std::map<std::string, std::string> unfit;
};

/// Rewrites the program and has the driver build it. The result says so if either fails.
std::shared_ptr<const TwinBuild> build_twin(compiler::TwinRequest request, const Originals& originals,
                                            const shadow::Context& context, const Device& device);

}  // namespace clsan::twins
