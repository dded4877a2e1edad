// The words that describe an unwritten value: where it was read, and how it was used.
#ifdef __cplusplus
#pragma once

#include "device/abi/faults.h"

namespace clsan::abi {
#endif

// An origin names the read that met unwritten memory. It is never 0.
//
//    63      30 29      18 17           2      1         0
//   |  offset  |  object  | 1 plus site  | is mixed  | is partial |
//
// The object is an argument's index, or CLSAN_ORIGIN_ARGUMENTS plus an index into Twin::declared, or
// CLSAN_ORIGIN_ALLOCATIONS plus the number of an allocation. A value is partial if some of the bytes that were read had
// been written. It is mixed if some of its bits may be known, for any reason.
enum {
  CLSAN_PARTIAL = 1,
  CLSAN_MIXED = 2,
  CLSAN_ORIGIN_OBJECT_SHIFT = 18,
  CLSAN_ORIGIN_ARGUMENTS = 0x400,
  CLSAN_ORIGIN_ALLOCATIONS = 0xC00,
  CLSAN_ORIGIN_OBJECTS = 0x1000,
  CLSAN_ORIGIN_GAP = +CLSAN_FIRST_DECLARED - CLSAN_ORIGIN_ARGUMENTS,
  CLSAN_SECOND_ORIGIN_GAP = +CLSAN_FIRST_ALLOCATION - CLSAN_ORIGIN_ALLOCATIONS - CLSAN_ORIGIN_GAP,
};
CLSAN_INLINE bool clsan_fits_origin(uint object) {
  return object < CLSAN_ORIGIN_ARGUMENTS ||
         object - CLSAN_FIRST_DECLARED < CLSAN_ORIGIN_ALLOCATIONS - CLSAN_ORIGIN_ARGUMENTS ||
         object - CLSAN_FIRST_ALLOCATION < CLSAN_ORIGIN_OBJECTS - CLSAN_ORIGIN_ALLOCATIONS;
}
CLSAN_INLINE ulong clsan_pack_origin(uint site, uint object, ulong offset) {
  const uint folded = object - (object >= CLSAN_FIRST_DECLARED) * CLSAN_ORIGIN_GAP -
                      (object >= CLSAN_FIRST_ALLOCATION) * CLSAN_SECOND_ORIGIN_GAP;
  return clsan_pack_offset(offset, folded << CLSAN_ORIGIN_OBJECT_SHIFT | (site + 1) << 2);
}
CLSAN_INLINE uint clsan_site_of_origin(ulong origin) { return ((uint)origin >> 2 & 0xFFFF) - 1; }
CLSAN_INLINE uint clsan_object_of_origin(ulong origin) {
  const uint folded = clsan_other_id_of(origin) >> CLSAN_ORIGIN_OBJECT_SHIFT;
  return folded + (folded >= CLSAN_ORIGIN_ARGUMENTS) * CLSAN_ORIGIN_GAP +
         (folded >= CLSAN_ORIGIN_ALLOCATIONS) * CLSAN_SECOND_ORIGIN_GAP;
}

// A use word is never 0.
//
//    17            2 1    0
//   |     site      | use  |
enum clsan_Use { CLSAN_AS_CONDITION = 1, CLSAN_AS_ADDRESS, CLSAN_AS_RESULT };
CLSAN_INLINE uint clsan_pack_use(uint site, uint use) { return site << 2 | use; }
CLSAN_INLINE uint clsan_site_of_use(uint word) { return word >> 2; }
CLSAN_INLINE uint clsan_use_of(uint word) { return word & 3; }

// A slot is one scalar of a value, such as a lane or a member. One word has a bit for each of this many.
enum { CLSAN_SLOTS = 32 };

#ifdef __cplusplus
static_assert(clsan_object_of_origin(clsan_pack_origin(7, CLSAN_FIRST_DECLARED + 5, 12)) == CLSAN_FIRST_DECLARED + 5);
static_assert(clsan_object_of_origin(clsan_pack_origin(7, CLSAN_FIRST_ALLOCATION, 12)) == CLSAN_FIRST_ALLOCATION);

}  // namespace clsan::abi
#endif
