#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "launch/launch.h"
#include "shadow/host_located_buffer.h"

namespace clsan::launch {

/// The bad accesses of one launch at one site, to one object.
struct BadAccess {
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
    out_of_epochs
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

  std::shared_ptr<const Launch> launch;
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

/// Where the twins in one queue record their faults: a table on the device, and a flag that the host can usually see
/// without asking the driver. A launch that does nothing wrong therefore costs no transfer.
class FaultLog {
 public:
  /// Throws std::runtime_error if the driver has no room for it.
  FaultLog(const shadow::Context& context, std::shared_ptr<shadow::Workshop> workshop, const shadow::Device& device);
  ~FaultLog();

  /// Unique in the process, which a handle is not.
  [[nodiscard]] std::uint64_t number() const { return number_; }
  [[nodiscard]] cl_mem table() const { return table_.get(); }
  [[nodiscard]] cl_mem flag() const { return flag_ ? flag_->buffer() : table(); }

  /// Adds what these launches, which have finished, recorded.
  void collect(std::span<const std::shared_ptr<const Launch>> finished, std::vector<BadAccess>& found);

 private:
  bool has_news();
  bool fetch(size_t bytes);

  static inline constinit std::atomic<std::uint64_t> logs{0};

  std::uint64_t number_ = ++logs;
  std::shared_ptr<shadow::Workshop> workshop_;
  std::shared_ptr<std::byte> host_block_;  ///< The table itself on the host, and else a copy of it.
  bool is_on_host_;
  shadow::Owned<cl_mem> table_;
  std::unique_ptr<shadow::HostLocatedBuffer> flag_;
  cl_uint seen_flag_ = 0;
  bool awaits_launches_ = false;
  struct Reported {
    BadAccess access;
    std::uint64_t repeats = 0;
  };
  std::map<size_t, Reported> reported_;  ///< By entry.
};

}  // namespace clsan::launch
