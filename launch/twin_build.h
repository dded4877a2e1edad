#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "compiler/twin.h"
#include "launch/launch.h"

namespace clsan::launch {

/// A program's twin as one device's driver has built it.
struct TwinBuild {
  [[nodiscard]] const compiler::TwinKernel* find(const std::string& kernel) const;
  /// Whether the checks that it leaves out are proven for this launch.
  [[nodiscard]] bool suits(const compiler::TwinKernel& kernel, cl_device_id on, const Geometry& geometry) const;
  /// Counts the launch, and tells whether the kernel has by now done enough work to earn a build of its own.
  [[nodiscard]] bool is_outgrown(const compiler::TwinKernel& kernel, const Geometry& geometry) const;

  cl_device_id device = nullptr;
  compiler::GroupSize largest_group{};
  std::string only_kernel;
  bool is_for_gpu = false;
  bool is_deep = false;
  /// The work-items launched so far, by kernel. It is negative once no further build is to be tried.
  mutable std::vector<std::atomic<std::int64_t>> work;
  std::shared_ptr<const compiler::Twin> twin;
  std::uint32_t first_tag = 0;         ///< Its kernels are told apart in logs by this plus their index.
  shadow::Hidden<cl_program> program;  ///< Null if there is no twin.
  std::string failure;                 ///< Why not.
};

/// A build of the kernel's twin that suits the launch, or one that says why there is none. The first launch of a
/// program makes it. Another follows for a kernel whose proofs assumed smaller groups, or that has outgrown it.
std::shared_ptr<const TwinBuild> twin_build_for(const shadow::Kernel& kernel, const shadow::Device& device,
                                                const Geometry& geometry, bool is_deep);

}  // namespace clsan::launch
