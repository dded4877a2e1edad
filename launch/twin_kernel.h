#pragma once

#include <memory>
#include <string>

#include "checks/twins/build.h"
#include "checks/twins/log.h"
#include "checks/twins/shadow_memory/layout.h"

namespace clsan::launch {

/// Whether the launch lacks something that a twin needs.
bool is_for_the_driver_to_refuse(const shadow::Kernel& kernel, const shadow::Geometry& geometry);

/// The kernel object that runs in place of one of the program's. Its user holds that kernel's `launching` lock.
class TwinKernel : public shadow::Attachment {
 public:
  /// The kernel's twin for this launch, with the same arguments. Throws NoTwin.
  static TwinKernel& of(shadow::Kernel& kernel, const Device& device, const shadow::Geometry& geometry, bool is_deep);

  TwinKernel(std::shared_ptr<const twins::TwinBuild> build, const compiler::TwinKernelInfo& facts,
             const shadow::Signature& signature);

  /// Sets where the next launch records its faults, and under which serial number.
  bool report_to(const twins::FaultLog& log, std::uint32_t serial);

  /// Sets a deep twin's arguments for the next launch. `bitmaps` goes by argument. Throws NoTwin.
  void use_shadow_memory(const shadow::Signature& signature, const twins::ShadowLayout& plan, cl_mem arena,
                         const std::vector<SharedBuffer>& bitmaps);

  [[nodiscard]] const compiler::TwinKernelInfo& facts() const { return facts_; }
  /// Of a deep twin, without its arguments.
  [[nodiscard]] size_t own_local_memory() const { return own_local_memory_; }
  [[nodiscard]] cl_kernel handle() const { return kernel_.get(); }
  [[nodiscard]] const std::shared_ptr<const compiler::Twin>& twin() const { return build_->twin; }
  /// Whether it lets no bad access through, so that it can neither damage red zones nor kill the device.
  [[nodiscard]] bool is_safe() const;

 private:
  void copy_arguments(const shadow::Kernel& kernel);
  [[nodiscard]] cl_ulong tag_in(const twins::FaultLog& log) const;

  std::shared_ptr<const twins::TwinBuild> build_;
  const compiler::TwinKernelInfo& facts_;
  Owned<cl_kernel> kernel_;
  cl_uint first_hidden_;
  size_t own_local_memory_ = 0;
  std::shared_ptr<const shadow::Arguments> copied_;
  std::uint64_t buffer_sites_ = 0;  ///< A hash of where the memory in its arguments was created.
  cl_ulong launch_ = 0;
  std::uint64_t log_ = 0;
};

}  // namespace clsan::launch
