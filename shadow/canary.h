#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "device/abi/canary.h"
#include "device/abi/scan.h"

namespace clsan::shadow {

/// The bytes that changed in one red zone. Offsets count from the first byte of the memory that the zones guard.
struct ChangedBytes {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::uint64_t count = 0;                                    ///< Zero for an intact zone.
  std::array<std::uint8_t, abi::CLSAN_SAMPLE_BYTES> bytes{};  ///< What the zone held from `first` on.
};

struct ZoneChanges {
  ChangedBytes before;
  ChangedBytes after;
};

/// The layout of a block: a red zone of `width` bytes, `size` bytes for the program, and a second zone to the end.
/// device/abi/canary.h gives the bytes in the zones.
struct RedZones {
  static constexpr std::size_t kGrain = abi::CLSAN_ZONE_GRAIN;

  /// Zones with a canary that no other block in this or another run shares. `width` is a multiple of kGrain.
  static RedZones around(std::size_t size, std::size_t width);

  [[nodiscard]] std::size_t end() const { return width + size; }
  [[nodiscard]] std::size_t total() const { return abi::clsan_round_to_grain(end()) + width; }

  /// Writes the canary of the block's bytes [from, to) to `out`.
  void canary(std::size_t from, std::size_t to, std::byte* out) const;
  void paint(std::byte* block) const;
  [[nodiscard]] ZoneChanges inspect(const std::byte* block) const;
  /// Inspects the zones and paints them again if they were hit.
  ZoneChanges repair(std::byte* block) const;

  std::size_t size = 0;
  std::size_t width = 0;
  std::uint32_t seed = 0;
};

}  // namespace clsan::shadow
