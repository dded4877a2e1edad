#include "settings.h"

#include <cstdlib>

namespace clsan::mock {
namespace {

std::string text(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

std::size_t number(const char* variable, std::size_t fallback = 0) {
  const std::string value = text(variable);
  return value.empty() ? fallback : std::stoull(value);
}

}  // namespace

const Settings& settings() {
  // Never destroyed, because exit handlers still call the driver.
  static const auto* instance = new Settings{
      .nvidia = number("MOCK_GENERIC") == 0,
      .fault_kernel = text("MOCK_FAULT_KERNEL"),
      .fault_launch = number("MOCK_FAULT_LAUNCH", 1),
      .fault_aborts_in = text("MOCK_FAULT_ABORTS"),
      .sub_group_size = text("MOCK_SUB_GROUP_SIZE"),
      .rectangular_reads_fail = number("MOCK_FAIL_READ_RECT") != 0,
      .failing_allocation = number("MOCK_FAIL_ALLOCATION"),
      .largest_allocation = number("MOCK_FAIL_ABOVE"),
      .memory = number("MOCK_MEMORY"),
      .sub_buffers_fail = number("MOCK_FAIL_SUB_BUFFERS") != 0,
      .unbuildable_word = text("MOCK_FAIL_BUILD"),
      .word_that_drops_barriers = text("MOCK_DROP_BARRIERS"),
      .argument_info = text("MOCK_ARGUMENT_INFO"),
      .is_opencl_3_1 = number("MOCK_OPENCL_3_1") != 0,
      .pairs_svm_maps = number("MOCK_PAIRS_SVM_MAPS") != 0,
      .is_opencl_1_2 = number("MOCK_OPENCL_1_2") != 0,
      .is_lenient = number("MOCK_LENIENT") != 0,
      .dies_of_empty_group = number("MOCK_DIES_OF_EMPTY_GROUP") != 0,
      .has_64_bit_atomics = number("MOCK_NO_64_BIT_ATOMICS") == 0,
      .has_later_command_buffers = number("MOCK_LATER_COMMAND_BUFFERS") != 0,
      .marks_optimised_builds = number("MOCK_MARK_OPTIMISED") != 0,
      .contexts = text("MOCK_CONTEXTS"),
      .name_suffix = text("MOCK_NAME_SUFFIX"),
      .endless_word = text("MOCK_ENDLESS_BUILD"),
      .slow_builds = text("MOCK_SLOW_BUILD"),
      .keeps_order = number("MOCK_KEEPS_ORDER") != 0,
      .needs_pinned_reads = number("MOCK_NEEDS_PINNED_READS") != 0,
      .has_opaque_objects = number("MOCK_OPAQUE_OBJECTS") != 0,
  };
  return *instance;
}

}  // namespace clsan::mock
