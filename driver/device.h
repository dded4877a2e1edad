#pragma once

#include <CL/cl.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace clsan {

/// Where drivers differ in ways that no query tells.
struct Quirks {
  /// clCreateBufferNV gives host memory that the device writes directly and that outlives a fault.
  bool has_host_located_buffers = false;
  /// A read into memory that is not pinned may never return while another such read is unfinished.
  bool pageable_reads_can_deadlock = false;
  /// Each command goes to the device as it is enqueued, so a flush has nothing to do.
  bool submits_at_once = false;
  bool link_needs_argument_info_option = false;
  bool argument_info_needs_option = false;
  /// Argument information is there without the option when the build has no options at all.
  bool argument_info_without_any_options = false;
  /// The option makes a kernel with no parameters fail to assemble.
  bool argument_info_can_break_builds = false;
  /// CL_KERNEL_WORK_GROUP_SIZE is 256 even for kernels that run in far larger groups, and programs know that.
  bool understates_group_size = false;
  /// Environment variables whose values the driver adds to every build's options, in this order.
  std::array<const char*, 2> extra_options_variables{};
  /// The builds of a process wait for each other and hold up its launches, but a binary that another process has just
  /// built loads at once.
  bool builds_one_program_at_a_time = false;
  /// clCompileProgram runs only the compiler's front end, which takes a tenth of the time of the smallest build.
  bool compiles_far_faster_than_it_builds = false;
  /// A launch that waits for a user event also holds up later ones that do not, even in an out-of-order queue.
  bool user_events_hold_up_others = false;
  /// A build for some of a program's devices drops the others' builds. PoCL goes on calling those successful.
  bool build_drops_other_devices = false;
  /// Asking for a binary compiles every kernel once more, and the driver has a cache of its own.
  bool binaries_cost_a_full_compilation = false;
  /// Images, rectangular copies and native kernels cannot use a sub-buffer at its offset.
  bool ignores_sub_buffer_offsets = false;
  /// The compiler crashes where nested branches end at a barrier in a loop.
  bool barriers_need_own_blocks = false;
  /// The compiler may abort if SPIR-V forbids it to inline a function that asks for an id.
  bool must_inline_id_queries = false;
  /// Part of the name of a library, other than the ICD itself, that calls abort() when the device faults.
  const char* library_that_aborts = nullptr;
  /// An image that is made from a sub-buffer starts at the first byte of the parent.
  bool images_start_at_parent = false;
  /// clMemBlockingFreeINTEL does not wait for a kernel that can reach the memory only through its flags for indirect
  /// access, which SYCL gives every kernel.
  bool blocking_free_ignores_indirect_access = false;
};

struct Device {
  enum class SubGroups : std::uint8_t { none, extension, core };

  explicit Device(cl_device_id device);
  Device() = default;

  cl_device_id handle = nullptr;
  cl_platform_id platform = nullptr;
  std::string name;
  std::string compiler_identity;  ///< Equal for devices that build the same binaries.
  bool is_cpu = false;
  bool has_64_bit_atomics = false;
  bool runs_native_kernels = false;
  bool shares_all_memory = false;  ///< Any host pointer is a valid SVM argument.
  size_t base_alignment = 1;       ///< In bytes.
  cl_ulong max_allocation = 0;
  cl_ulong local_memory = 0;
  size_t max_group_size = 0;
  std::array<size_t, 3> max_item_sizes{};
  SubGroups sub_groups = SubGroups::none;
  std::vector<size_t> requirable_sub_group_sizes;  ///< With cl_intel_required_subgroup_size.
  cl_uint lockstep_width = 0;  ///< How many neighbouring work-items surely run in step; 0 if that is not known.
  Quirks quirks;
};

std::vector<cl_platform_id> all_platforms();

}  // namespace clsan
