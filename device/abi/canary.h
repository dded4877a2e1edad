// The bytes that fill a red zone. Both the host and scan.cl paint and test them.
//
// A block is a zone of `width` bytes, the program's memory, and a second zone, which runs on to the next multiple of
// the grain and then for `width` more. Each block has a seed, and word i of the block has the state seed + i * step.
#ifdef __cplusplus
#pragma once

#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum { CLSAN_ZONE_GRAIN = 16 };

#define CLSAN_CANARY_STEP 0x9E3779B1U
// Every byte lies in 0x80..0xBF. That is never zero, -1 or a small integer, and as a float of any width it is small
// and negative, so that adding to it or scaling it changes it. This is a macro so that it also takes vectors.
#define CLSAN_CANARY_WORD(state) (((state) & 0x3F3F3F3FU) | 0x80808080U)

CLSAN_INLINE uint clsan_canary_state(uint seed, ulong position) {
  return seed + (uint)(position / 4) * CLSAN_CANARY_STEP;
}
CLSAN_INLINE uchar clsan_canary_byte(uint seed, ulong position) {
  return (uchar)(CLSAN_CANARY_WORD(clsan_canary_state(seed, position)) >> (uint)(position % 4 * 8));
}
CLSAN_INLINE ulong clsan_round_to_grain(ulong end) {
  return (end + CLSAN_ZONE_GRAIN - 1) / CLSAN_ZONE_GRAIN * CLSAN_ZONE_GRAIN;
}

#ifdef __cplusplus
}  // namespace clsan::abi
#endif
