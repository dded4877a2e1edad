#pragma once

#include <memory>
#include <optional>

#include "shadow/launch.h"

namespace clsan::twins {

/// The bad accesses of one launch at one site, to one object.
struct FaultRecord {
  /// In the runtime's order. Only deep twins record those after the first three.
  enum class Fault : std::uint8_t {
    outside,
    misaligned,
    forbidden,
    race_of_groups,
    race_in_group,
    unfenced,
    equal_writes,
    uninit,
    partly_uninit,
    diverged,
    copy_differs,
    copy_unawaited,
    out_of_epochs,
    misled
  };

  [[nodiscard]] const compiler::Site& site() const { return launch->twin->sites.at(site_index); }
  [[nodiscard]] const compiler::Site* other() const {
    return other_site ? &launch->twin->sites.at(*other_site) : nullptr;
  }
  [[nodiscard]] bool is_race() const { return fault >= Fault::race_of_groups && fault <= Fault::equal_writes; }
  [[nodiscard]] bool is_uninit() const { return fault == Fault::uninit || fault == Fault::partly_uninit; }
  /// These two are for races and uninitialised reads.
  [[nodiscard]] bool is_in_local() const;
  [[nodiscard]] const compiler::SpaceUse& space() const;

  std::shared_ptr<const shadow::Launch> launch;
  std::uint32_t site_index = 0;
  Fault fault = Fault::outside;
  std::uint32_t object = 0;  ///< See compiler::kFirstDeclared.
  std::uint64_t object_size = 0;
  std::int64_t offset = 0;  ///< Of the access nearest the object.
  std::int64_t farthest = 0;
  std::array<std::int32_t, 3> pixel{};  ///< In place of the offsets, for an image.
  std::array<std::uint64_t, 3> work_item{};
  std::optional<std::uint32_t> other_site;  ///< What it raced with, or where its group parted.
  std::optional<std::array<std::uint64_t, 3>> other_item;
  std::uint64_t count = 0;
  std::uint64_t occurrences = 1;  ///< Launches that are now known to have faulted there, and were not before.
};

/// The layout, the inversions and the ranks are those of clsan_record in the twin's runtime.
struct LogEntry {
  cl_ulong key, owner, site_and_fault, object, size, inverted_nearest, inverted_who, farthest, count, last, repeats;
};

FaultRecord decode(const LogEntry& entry, std::shared_ptr<const shadow::Launch> launch);

}  // namespace clsan::twins
