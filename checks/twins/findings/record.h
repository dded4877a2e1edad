#pragma once

#include <memory>
#include <optional>

#include "device/abi/faults.h"
#include "device/abi/log.h"
#include "shadow/launch.h"

namespace clsan::twins {

/// The bad accesses of one launch at one site, to one object.
struct FaultRecord {
  [[nodiscard]] const compiler::Site& site() const { return launch->twin->sites.at(site_index); }
  [[nodiscard]] const compiler::Site* other() const {
    return other_site ? &launch->twin->sites.at(*other_site) : nullptr;
  }
  [[nodiscard]] const compiler::TwinKernelInfo& kernel() const;
  [[nodiscard]] bool is_race() const;
  [[nodiscard]] bool is_uninit() const;
  [[nodiscard]] bool is_non_finite_store() const;
  /// These two are for races and uninitialised reads.
  [[nodiscard]] bool is_in_local() const;
  [[nodiscard]] const compiler::SpaceUse& space() const;
  /// Null unless the object is one.
  [[nodiscard]] const compiler::Declared* private_variable() const;
  /// Nothing unless the object is from the table of allocations.
  [[nodiscard]] std::optional<shadow::AllocationNumbers::Meaning> allocation() const;

  std::shared_ptr<const shadow::Launch> launch;
  std::uint32_t site_index = 0;
  abi::clsan_Fault fault{};
  std::uint32_t object = 0;  ///< As in device/abi/faults.h.
  std::uint64_t object_size = 0;
  std::int64_t offset = 0;  ///< Of the access nearest the object.
  std::int64_t farthest = 0;
  std::array<std::int32_t, 3> pixel{};  ///< In place of the offsets, for an image.
  std::array<std::uint64_t, 3> work_item{};
  std::optional<std::uint32_t> other_site;  ///< What it raced with, or where its group diverged.
  std::optional<std::array<std::uint64_t, 3>> other_item;
  std::uint32_t lockstep_width = 0;  ///< Of CLSAN_RACE_IN_WARP: how many work-items would have to run in step.
  std::uint32_t use = 0;  ///< Of an unwritten value, as in device/abi/poison.h. 0 if the read itself uses it.
  std::uint64_t count = 0;
  bool is_noted = false;     ///< By a lean twin, which records only one bad access of each work-item.
  bool has_offset = true;    ///< Otherwise `offset` and `farthest` mean nothing.
  std::uint32_t source = 0;  ///< Of a stored NaN or infinity. See device/abi/floats.h, as for the next.
  std::array<std::uint64_t, 3> operands{};
  std::uint64_t occurrences = 1;  ///< Launches that are now known to have faulted there, and were not before.
};

FaultRecord decode(const abi::clsan_LogEntry& entry, std::shared_ptr<const shadow::Launch> launch);

}  // namespace clsan::twins
