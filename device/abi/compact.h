// The word with which a compact twin describes an access to a number or a vector. `lanes` has a bit for each one that
// it uses, and `how` is as in shadow.h, where its unit gives their size. The twin adds the hash and two flags as it
// runs.
//
//    63        56 55   40 39  32 31 20   19      18         17          16      15   0
//   | value hash | lanes | size | how | loads | skips | forbidden | misaligned | site |
#ifdef __cplusplus
#pragma once

#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum {
  CLSAN_GUARD_MISALIGNED = 1 << 16,
  CLSAN_GUARD_FORBIDDEN = 1 << 17,  // By the buffer's flags.
  CLSAN_GUARD_SKIPS = 1 << 18,      // Some of the lanes within its size.
  CLSAN_GUARD_LOADS = 1 << 19,      // A value whose poison is followed.
  CLSAN_GUARD_HOW_SHIFT = 20,
  CLSAN_GUARD_SIZE_SHIFT = 32,
  CLSAN_GUARD_LANES_SHIFT = 40,
  CLSAN_GUARD_HASH_SHIFT = 56,
};

CLSAN_INLINE ulong clsan_pack_guard(ulong site_and_flags, ulong how, ulong size, ulong lanes) {
  return site_and_flags | how << CLSAN_GUARD_HOW_SHIFT | size << CLSAN_GUARD_SIZE_SHIFT |
         lanes << CLSAN_GUARD_LANES_SHIFT;
}
CLSAN_INLINE uint clsan_site_of_guard(ulong word) { return (uint)word & (CLSAN_GUARD_MISALIGNED - 1); }
CLSAN_INLINE uint clsan_how_of_guard(ulong word) {
  return (uint)clsan_field(word, CLSAN_GUARD_HOW_SHIFT, CLSAN_GUARD_SIZE_SHIFT);
}
CLSAN_INLINE uint clsan_size_of_guard(ulong word) {
  return (uint)clsan_field(word, CLSAN_GUARD_SIZE_SHIFT, CLSAN_GUARD_LANES_SHIFT);
}
CLSAN_INLINE uint clsan_lanes_of_guard(ulong word) {
  return (uint)clsan_field(word, CLSAN_GUARD_LANES_SHIFT, CLSAN_GUARD_HASH_SHIFT);
}

#ifdef __cplusplus
inline constexpr ulong kMostGuardedLanes = CLSAN_GUARD_HASH_SHIFT - CLSAN_GUARD_LANES_SHIFT;
inline constexpr ulong kLargestGuardedLane = sizeof(double);

}  // namespace clsan::abi
#endif
