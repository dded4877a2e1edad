#pragma once

#include <optional>
#include <string>

#include "report/finding.h"
#include "shadow/pooled_block.h"

/// What the program has told clsan of its memory through clsan.h: names, pools and views.
namespace clsan::shadow {

struct Kernel;

/// The part of its memory that a kernel may use through one argument, where a view or a pool limits that.
struct UsableRange {
  [[nodiscard]] bool is_freed() const { return pooled && !pooled->is_live(); }
  bool operator==(const UsableRange&) const = default;

  Span span;                          ///< In the argument's memory, as is the next. It is empty if nothing is live.
  std::optional<Span> view;           ///< As the program gave it.
  std::optional<PooledRange> pooled;  ///< What the pool handed out there.
};

/// Set by the first mark, so that other programs' launches skip all this.
inline constinit std::atomic<bool> has_pools{false};

/// Brings the ranges of the kernel's arguments up to date with the marks, before a launch.
void follow_pools(Kernel& kernel);

/// The range for pointers that a kernel reads from memory. The table of allocations can only cut a block's end off, so
/// this is null, which stands for all of the block, if its live bytes begin past its start.
std::shared_ptr<const UsableRange> range_from_start(const Memory& memory);

void set_name(const Memory& memory, std::string name);
/// As in `buffer`, or `buffer "weights"` if the program has named it.
std::string noun_and_name(const Object& object);

/// As in `bytes 0 to 399 of a pooled buffer of 416 bytes`.
std::string describe_range(const Memory& memory, const UsableRange& range);

/// Adds where the range was handed out and freed. Those come first, as all of a pool's blocks are created in one place.
void add_stacks(report::Finding& finding, const PooledRange& range);
/// For a finding whose offsets count from the start of the range.
void explain_range(report::Finding& finding, const Memory& memory, const UsableRange& range);
/// Completes the finding of an access outside the range.
void explain_leaving(report::Finding& finding, const UsableRange& range);

}  // namespace clsan::shadow
