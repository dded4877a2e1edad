#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "device/abi/scan.h"
#include "driver/host_located_buffer.h"
#include "shadow/context.h"

namespace clsan::redzones {

/// Device memory that the host can read at any time without a call to the driver. Where the driver has host memory
/// that the device writes directly, it is that, and it outlives a fault. Elsewhere each write is followed by a read.
class Mailbox {
 public:
  using Slot = abi::ScanSlot;

  /// Slots that one command writes: enough for the blocks of one scan.
  static constexpr cl_uint kSlotsInBox = abi::CLSAN_BLOCKS_IN_SCAN;
  struct Box {
    cl_mem buffer;
    cl_uint first_slot;
    Slot* slots;
    bool is_direct;  ///< The host sees writes without a read.
  };

  explicit Mailbox(const shadow::Queue& queue);

  std::optional<Box> take();
  void give_back(const Box& box) { free_.push_back(box); }

  /// The slot's contents if the command with this ticket has written all of them.
  static std::optional<Slot> read(const Slot& slot, cl_uint ticket);

 private:
  struct Page {
    std::unique_ptr<HostLocatedBuffer> direct;
    SharedBuffer buffer;  ///< Otherwise this, and the host's copy of it.
    std::vector<Slot> copy;
  };

  void add_page();

  std::shared_ptr<ContextResources> resources_;
  Device device_;
  std::deque<Page> pages_;
  std::vector<Box> free_;
};

}  // namespace clsan::redzones
