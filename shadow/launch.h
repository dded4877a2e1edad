#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <vector>

#include "compiler/protocol/twin.h"
#include "shadow/allocation_numbers.h"
#include "shadow/kernel.h"

namespace clsan::shadow {

struct Geometry {
  [[nodiscard]] size_t work_items() const { return global[0] * global[1] * global[2]; }
  [[nodiscard]] size_t fingerprint() const {
    size_t mixed = dimensions;
    for (size_t d = 0; d < global.size(); ++d)
      mixed = ((mixed * 1000003 + global[d]) * 1000003 + local[d]) * 1000003 + offset[d];
    return mixed;
  }
  /// The default would call memcmp three times, in each of a launch's several comparisons.
  bool operator==(const Geometry& other) const {
    const auto differ = [&](size_t d) {
      return (offset[d] ^ other.offset[d]) | (global[d] ^ other.global[d]) | (local[d] ^ other.local[d]);
    };
    return (differ(0) | differ(1) | differ(2)) == 0 && dimensions == other.dimensions &&
           has_global == other.has_global && has_local == other.has_local;
  }

  cl_uint dimensions = 1;
  std::array<size_t, 3> offset{0, 0, 0};
  std::array<size_t, 3> global{1, 1, 1};
  std::array<size_t, 3> local{1, 1, 1};
  bool has_global = true;
  bool has_local = false;  ///< Otherwise the driver chooses.
};

/// A launch, and those after it in its queue that are the same in every way.
struct Launch {
  std::shared_ptr<const Signature> signature;
  std::shared_ptr<const Arguments> arguments;
  Geometry geometry;
  report::Stack enqueued_at;
  std::uint64_t number = 0;  ///< From 1, in the process.
  std::atomic<std::uint64_t> last_number{0};

  std::shared_ptr<const compiler::Twin> twin;            ///< What ran in the kernel's place, if anything.
  std::uint32_t serial = 0;                              ///< Under which the twin records faults.
  std::shared_ptr<const AllocationNumbers> allocations;  ///< Of the table that the twin was given, if any.
  bool performs_bad_accesses = false;
  std::uint32_t lockstep_width = 0;  ///< See Device.
  report::ScopeId scope = report::current_scope();
};

/// Launches of one kernel in one queue that clsan cannot tell apart.
struct LaunchRange {
  [[nodiscard]] bool is_one_launch() const { return first->number == last->last_number; }
  void extend(const std::shared_ptr<const Launch>& launch) {
    if (!first) first = launch;
    last = launch;
  }

  std::shared_ptr<const Launch> first;
  std::shared_ptr<const Launch> last;
};

/// Adds the launches to those that the finding may be about.
inline void add_launch_range(report::Finding& finding, const LaunchRange& run) {
  auto& [first, last] = finding.launch_range ? *finding.launch_range : finding.launch_range.emplace(UINT64_MAX, 0);
  first = std::min(first, run.first->number);
  last = std::max<std::uint64_t>(last, run.last->last_number);
}

}  // namespace clsan::shadow
