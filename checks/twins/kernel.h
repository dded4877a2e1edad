#pragma once

#include <memory>
#include <string>

#include "checks/twins/allocation_table.h"
#include "checks/twins/build.h"
#include "checks/twins/log.h"
#include "checks/twins/shadow_memory/layout.h"

namespace clsan::twins {

/// The kernel object that runs in place of one of the program's. Its user holds that kernel's `launching` lock.
class TwinKernel {
 public:
  /// `kernel` is what the build's create_kernel() gave.
  TwinKernel(const TwinBuild& build, Owned<cl_kernel> kernel, const shadow::Signature& signature);

  /// Gives it the arguments that the program's kernel has now, and their extents.
  [[nodiscard]] Refusal copy_arguments(const shadow::Kernel& kernel);

  /// Sets where the next launch, which has this record, reports its faults.
  bool report_to(const Log& log, const shadow::Launch& record);
  /// The table and the launch word that this gave it. The first is null if the log is gone.
  [[nodiscard]] SharedBuffer last_log() const { return log_table_.lock(); }
  [[nodiscard]] cl_ulong last_launch() const { return launch_; }

  /// Sets a deep twin's arguments for the next launch. `bitmaps` goes by argument.
  [[nodiscard]] Refusal use_shadow_memory(const shadow::Signature& signature, const ShadowLayout& layout, cl_mem pool,
                                          const std::vector<SharedBuffer>& bitmaps);

  /// For a kernel that takes the table.
  [[nodiscard]] Refusal use_allocations(const std::shared_ptr<const AllocationTable>& table);

  [[nodiscard]] const TwinBuild& build() const { return *build_; }
  [[nodiscard]] const compiler::TwinKernelInfo& facts() const { return facts_; }
  /// Of a deep twin, without its arguments.
  [[nodiscard]] size_t own_local_memory() const { return own_local_memory_; }
  [[nodiscard]] cl_kernel handle() const { return kernel_.get(); }
  [[nodiscard]] const std::shared_ptr<const compiler::Twin>& twin() const { return build_->twin; }

 private:
  /// Of the first hidden argument that belongs to a parameter.
  [[nodiscard]] cl_uint first_extent() const;
  [[nodiscard]] cl_uint arguments_of_parameter() const;
  [[nodiscard]] cl_ulong tag_in(const Log& log, report::ScopeId scope) const;

  std::shared_ptr<const TwinBuild> build_;
  const compiler::TwinKernelInfo& facts_;
  const shadow::Signature& signature_;  ///< The program's kernel owns it, and this object too.
  Owned<cl_kernel> kernel_;
  cl_uint first_hidden_;
  size_t own_local_memory_ = 0;
  std::shared_ptr<const shadow::Arguments> copied_;
  std::uint64_t buffer_sites_ = 0;  ///< A hash of where the memory in its arguments was created.
  std::weak_ptr<const AllocationTable> table_;
  cl_ulong launch_ = 0;
  std::uint64_t log_ = 0;
  SharedBuffer::weak_type log_table_;
};

}  // namespace clsan::twins
