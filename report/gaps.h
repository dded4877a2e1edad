#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/finding.h"

/// A gap is a way in which clsan can check, or tell, less than it promises. Each has a row in gaps.cpp and in
/// docs/limits.md, and a run that meets one says so in a note.
namespace clsan::report {

enum class Gap : std::uint8_t {
  // Launches
  no_twin,
  no_deep_twin,
  too_many_work_items,
  unseen_launch,
  unfinished_launch,
  command_buffer,
  uncounted_command_buffer,
  split_state,
  state_holder_refused,
  excluded_with_state,
  all_excluded,
  halt_timed_out,
  // Twins
  unknown_origins,
  unknown_pointer,
  table_full,
  log_unread,
  log_full,
  no_shadow_memory,
  out_of_epochs,
  no_votes,
  unseen_kernel_writes,
  no_init_bits,
  unwritten_readback,
  several_live_ranges,
  // Red zones
  no_red_zones,
  no_stand_in,
  indirect_access,
  several_devices,
  map_in_place,
  excluded_writer,
  scan_refused,
  // Source
  source_not_analysed,
  parameters_differ,
  source_differs,
  driver_disagrees,
  no_parameter_types,
  // Calls
  extension_function,
  unseen_order,
  second_loader,
  layer_not_loaded,
  own_work_failed,
  bad_call,
  // Captures and comparisons
  picked,
  not_captured,
  capture_limit,
  none_picked,
  not_compared,
  no_reference,
  // Reports and files
  leaks_not_listed,
  stalled_queue,
  failed_unexplained,
  too_many_reports,
  rules_not_written,
  cache_unwritable,
  twins_not_kept,
  sources_not_saved,
  bad_ignore_comment,
  no_process,
  no_summary,
};

struct GapInfo {
  Gap gap;
  std::string_view id;  ///< Scripts depend on it, so it never changes.
  bool fails_strict;
  std::string_view text;  ///< With {} for each of an occurrence's values.
};

/// The particulars of one occurrence of a gap.
struct Occurrence {
  std::optional<std::string> kernel;
  std::vector<std::string> values;
  std::uint64_t launches = 0;  ///< How many it adds to the summary's fall-backs.
};

std::span<const GapInfo> all_gaps();

const GapInfo& describe(Gap gap);

Note note_for(Gap gap, const Occurrence& occurrence = {});

}  // namespace clsan::report
