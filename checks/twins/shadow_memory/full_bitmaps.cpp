#include "checks/twins/shadow_memory/full_bitmaps.h"

#include <bit>

#include "checks/twins/shadow_memory/init_bits.h"
#include "device/abi/bitmap.h"
#include "shadow/snapshot.h"

namespace clsan::twins {
namespace {

// The host needs room for an eighth of it.
constexpr size_t kLargestLookedAt = size_t{2} << 30;

/// Of a whole.
struct BusyLaunches : shadow::State {
  /// True at the 8th, the 64th, the 512th and so on, so never for a temporary buffer.
  bool count_one() {
    const std::uint64_t now = ++count;
    return now > 1 && std::has_single_bit(now) && std::countr_zero(now) % 3 == 0;
  }

  std::atomic<std::uint64_t> count{0};
};

}  // namespace

void look_for_full_bitmaps(shadow::Command& command) {
  for (const shadow::Argument& argument : command.launch->kernel.arguments->list) {
    if (!argument.memory()) continue;
    const auto whole = shadow::whole_of(std::static_pointer_cast<shadow::Memory>(argument.object));
    if (whole->size > kLargestLookedAt || !whole->state<BusyLaunches>().count_one()) continue;
    const SharedBuffer bitmap = bitmap_unless_full(*whole);
    if (!bitmap) continue;
    const auto read = [whole, epoch = initialisation_of(*whole).epoch](std::span<const std::byte> bits) {
      note_snapshot(*whole, epoch, bits);
    };
    shadow::take_snapshot(command, bitmap.get(), 0, abi::bitmap_bytes(whole->size), read, shadow::SnapshotFor::speed);
  }
}

}  // namespace clsan::twins
