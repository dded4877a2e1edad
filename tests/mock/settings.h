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
  bool rectangular_reads_fail = false;  ///< MOCK_FAIL_READ_RECT=1, for lack of resources on a healthy device.
  std::size_t failing_allocation = 0;   ///< MOCK_FAIL_ALLOCATION: which buffer, sub-buffer or SVM fails, from 1.
  std::size_t largest_allocation = 0;   ///< MOCK_FAIL_ABOVE: allocations of more bytes fail.
  bool sub_buffers_fail = false;        ///< MOCK_FAIL_SUB_BUFFERS=1
  std::string unbuildable_word;         ///< MOCK_FAIL_BUILD: a source that contains this fails to build.
};

const Settings& settings();

}  // namespace clsan::mock
