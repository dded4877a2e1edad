#pragma once

#include <cstddef>
#include <string>

namespace clsan::mock {

/// How the mock behaves, read from the environment variable named beside each member.
struct Settings {
  bool nvidia = true;            ///< MOCK_GENERIC=1 plays a GPU with no vendor extensions.
  std::string fault_kernel;      ///< MOCK_FAULT_KERNEL: a launch of this kernel kills the device.
  std::size_t fault_launch = 1;  ///< MOCK_FAULT_LAUNCH: which of its launches, from 1.
  /// MOCK_FAULT_ABORTS: the fault ends in abort(), on the driver's own "thread" as AMD's or in a "wait" as Intel's.
  std::string fault_aborts_in;
  /// MOCK_SUB_GROUP_SIZE: it varies by kernel, and is "as-required" by an attribute or "regardless" of one.
  std::string sub_group_size;
  bool rectangular_reads_fail = false;   ///< MOCK_FAIL_READ_RECT=1, for lack of resources on a healthy device.
  std::size_t failing_allocation = 0;    ///< MOCK_FAIL_ALLOCATION: which buffer, sub-buffer or SVM fails, from 1.
  std::size_t largest_allocation = 0;    ///< MOCK_FAIL_ABOVE: allocations of more bytes fail.
  std::size_t memory = 0;                ///< MOCK_MEMORY: the bytes that all buffers may have together.
  bool sub_buffers_fail = false;         ///< MOCK_FAIL_SUB_BUFFERS=1
  std::string unbuildable_word;          ///< MOCK_FAIL_BUILD: a source that contains this fails to build.
  std::string word_that_drops_barriers;  ///< MOCK_DROP_BARRIERS: a source that contains this loses its barriers.
  /// MOCK_ARGUMENT_INFO: it is there "always", as on AMD's driver, or "invented" for a binary, as on Intel's for GPUs.
  std::string argument_info;
  bool is_opencl_3_1 = false;        ///< MOCK_OPENCL_3_1=1, which takes a local argument of size 0.
  bool pairs_svm_maps = false;       ///< MOCK_PAIRS_SVM_MAPS=1 refuses an unmap that has an event if its map had none.
  bool is_opencl_1_2 = false;        ///< MOCK_OPENCL_1_2=1, whose platform has no clCreateCommandQueueWithProperties.
  bool is_lenient = false;           ///< MOCK_LENIENT=1 accepts malformed transfers, and groups above a kernel's limit.
  bool dies_of_empty_group = false;  ///< MOCK_DIES_OF_EMPTY_GROUP=1 raises SIGFPE for a local size of 0.
  bool has_64_bit_atomics = true;    ///< MOCK_NO_64_BIT_ATOMICS=1 plays Mesa and Adreno, which lack them.
  /// MOCK_LATER_COMMAND_BUFFERS=1 reports a version of cl_khr_command_buffer that does not exist yet.
  bool has_later_command_buffers = false;
  bool marks_optimised_builds = false;  ///< MOCK_MARK_OPTIMISED=1 defines OPTIMISED in them.
  /// MOCK_CONTEXTS: the processes that have one are "listed" as files, or only one may, which is "exclusive".
  std::string contexts;
  std::string name_suffix;   ///< MOCK_NAME_SUFFIX, which makes it a device of its own.
  std::string endless_word;  ///< MOCK_ENDLESS_BUILD: the build of a source that contains this never ends.
  /// MOCK_SLOW_BUILD: each build from "source" keeps its thread busy for a while, or each from a "binary".
  std::string slow_builds;
  bool keeps_order = false;  ///< MOCK_KEEPS_ORDER=1, even in an out-of-order queue.
  /// MOCK_NEEDS_PINNED_READS=1: a read that does not block aborts unless its memory is pinned. NVIDIA's may hang.
  bool needs_pinned_reads = false;
  bool has_opaque_objects = false;  ///< MOCK_OPAQUE_OBJECTS=1: no name can be read in a compiled object's binary.
};

const Settings& settings();

}  // namespace clsan::mock
