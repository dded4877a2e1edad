// What a twin can find, and the words in which it describes one fault to the log.
#ifdef __cplusplus
#pragma once

#include "device/abi/language.h"

namespace clsan::abi {
#endif

// The values must stay below CLSAN_FAULTS, which can be raised. Where one access has several races, the one with the
// least value is recorded.
enum clsan_Fault {
  // bounds.cl
  CLSAN_OUTSIDE,
  CLSAN_MISALIGNED,
  CLSAN_FORBIDDEN,  // The buffer's flags do not allow the access.
  // races.cl
  CLSAN_RACE_OF_GROUPS,
  CLSAN_RACE_IN_GROUP,
  CLSAN_RACE_IN_WARP,  // Between neighbours, in a kernel that may rely on their running in step.
  CLSAN_NOTED_RACE,    // By lean_deep.cl, which does not know the other access.
  CLSAN_UNFENCED,      // A barrier lies between the accesses, but does not fence their memory.
  CLSAN_EQUAL_WRITES,
  CLSAN_NOTED_WRITES,  // Likewise, and it does not know whether they were equal.
  CLSAN_NOTED_UNFENCED,
  CLSAN_NOTED_IN_WARP,  // The other access may have been a neighbour's, as for CLSAN_RACE_IN_WARP.
  // events.cl
  CLSAN_COPY_IN_FLIGHT,
  // uninit.cl
  CLSAN_UNINIT,
  CLSAN_PARTLY_UNINIT,
  // barriers.cl
  CLSAN_DIVERGED,
  CLSAN_COPY_DIFFERS,
  CLSAN_COPY_UNAWAITED,
  CLSAN_NO_SUCH_COPY,
  CLSAN_OUT_OF_EPOCHS,  // A group passed more barriers than a cell can count.
  CLSAN_MANY_EPOCHS,    // It came near to what a lean cell can count. That is no fault.
  CLSAN_MISLED,         // The driver sent a work-item down the other side of a branch.
  // division.cl
  CLSAN_ZERO_DIVISOR,
  // finite_math.cl
  CLSAN_TESTED_NAN,
  CLSAN_TESTED_INFINITY,
  // nan.cl
  CLSAN_STORED_NAN,
  CLSAN_STORED_INFINITY,
};
enum { CLSAN_FAULTS = 32 };

// A site is an index into Twin::sites.
//
//    31                    5 4     0
//   |         site          | fault |
CLSAN_INLINE uint clsan_pack_site(uint site, uint fault) { return site * CLSAN_FAULTS + fault; }
CLSAN_INLINE uint clsan_site_of(uint site_and_fault) { return site_and_fault / CLSAN_FAULTS; }
CLSAN_INLINE uint clsan_fault_of(uint site_and_fault) { return site_and_fault % CLSAN_FAULTS; }

// An object word names the memory that a fault is about.
//
//    31           16 15            0
//   |    detail     |    object     |
//
// The object is an argument's index, or CLSAN_FIRST_DECLARED plus an index into Twin::declared, or
// CLSAN_FIRST_ALLOCATION plus the number that the host has given to an allocation in the table, or CLSAN_NULL_OBJECT.
// The detail is 0 for none. For a fault of bounds.cl it is 1 plus the index in Twin::declared of an array that is a
// member of the object. For the others it is 1 plus the other site: that of the access which this one races with, or of
// the branch at which the group diverged.
enum { CLSAN_FIRST_DECLARED = 0x1000, CLSAN_FIRST_ALLOCATION = 0x8000, CLSAN_NULL_OBJECT = 0xFFFF };
enum { CLSAN_OBJECT_BITS = 16 };
CLSAN_INLINE bool clsan_is_declared(uint object) {
  return object >= CLSAN_FIRST_DECLARED && object < CLSAN_FIRST_ALLOCATION;
}
CLSAN_INLINE bool clsan_is_allocation(uint object) {
  return object >= CLSAN_FIRST_ALLOCATION && object < CLSAN_NULL_OBJECT;
}
CLSAN_INLINE uint clsan_pack_object(uint object, uint detail) { return object | detail << CLSAN_OBJECT_BITS; }
CLSAN_INLINE uint clsan_object_of(uint word) { return word & CLSAN_NULL_OBJECT; }
CLSAN_INLINE uint clsan_detail_of(uint word) { return word >> CLSAN_OBJECT_BITS; }

// A lean twin notes a fault as an object word, whose detail is a lean site word. That is never 0.
//
//    15            2        1              0
//   | 1 plus site   | is misaligned | keeps its offset |
enum { CLSAN_LEAN_KEEPS_OFFSET = 1, CLSAN_LEAN_MISALIGNED = 2, CLSAN_LEAN_SITES = (1 << 14) - 1 };
CLSAN_INLINE uint clsan_pack_lean_site(uint site, bool keeps_offset) { return (site + 1) << 2 | (uint)keeps_offset; }
CLSAN_INLINE uint clsan_lean_site_of(uint word) { return (word >> 2) - 1; }

// Of all the faults at one site, the log keeps the least rank and the greatest. A rank has one of five forms.
//
// 1. For CLSAN_MISALIGNED and CLSAN_FORBIDDEN it is the access's offset.
//
// 2. For CLSAN_OUTSIDE it is how far the access sticks out of its memory. The farthest quarter of the address space
//    shares one rank. A lean twin measures from the start of the memory, and does so for CLSAN_MISALIGNED too.
//
//    63                   1       0
//   |       distance       | is before |
CLSAN_INLINE ulong clsan_pack_distance(ulong distance, bool is_before) {
  return (distance >> 62 ? 1UL << 62 : distance) * 2 + is_before;
}
CLSAN_INLINE ulong clsan_distance_of(ulong rank) { return rank / 2; }
CLSAN_INLINE bool clsan_is_before(ulong rank) { return rank % 2 == 1; }

// 3. For CLSAN_OUTSIDE in an image it has the coordinates. Each is folded as 0, -1, 1, -2, 2 and so on, so that the
//    least is the nearest to the origin.
//
//    62     42 41     21 20      0
//   |    z    |    y    |    x    |
enum { CLSAN_COORDINATE_BITS = 21 };
CLSAN_INLINE ulong clsan_fold(int coordinate) {
  const ulong folded = coordinate < 0 ? -2L * coordinate - 1 : 2L * coordinate;
  return folded >> CLSAN_COORDINATE_BITS ? (1 << CLSAN_COORDINATE_BITS) - 2 + folded % 2 : folded;
}
CLSAN_INLINE ulong clsan_pack_pixel(int x, int y, int z) {
  return clsan_fold(z) << 2 * CLSAN_COORDINATE_BITS | clsan_fold(y) << CLSAN_COORDINATE_BITS | clsan_fold(x);
}
CLSAN_INLINE int clsan_coordinate_of(ulong rank, uint dimension) {
  const int folded = (int)(rank >> CLSAN_COORDINATE_BITS * dimension & ((1 << CLSAN_COORDINATE_BITS) - 1));
  return folded % 2 == 1 ? -(folded + 1) / 2 : folded / 2;
}

// 4. For the faults of deep mode it has the offset from where the cells count, and the id of the other work-item.
//    shadow.h explains ids. For uninitialised memory, a use word of poison.h takes the id's place.
//
//    63           30 29            0
//   |    offset     |   other id    |
enum { CLSAN_MOST_ID_BITS = 30, CLSAN_OFFSET_BITS = 64 - CLSAN_MOST_ID_BITS };
CLSAN_INLINE ulong clsan_pack_offset(ulong offset, uint other_id) { return offset << CLSAN_MOST_ID_BITS | other_id; }
CLSAN_INLINE ulong clsan_offset_of(ulong rank) { return rank >> CLSAN_MOST_ID_BITS; }
CLSAN_INLINE uint clsan_other_id_of(ulong rank) { return (uint)rank & ((1U << CLSAN_MOST_ID_BITS) - 1); }

// 5. For CLSAN_RACE_IN_WARP it also tells the width of the least warp that holds both work-items, as the number of
//    times that the widest can be halved. The pair that is farthest apart thus has the least rank.
//
//    63       61 60           30 29            0
//   | halvings  |    offset     |   other id    |
enum { CLSAN_WIDEST_WARP = 64, CLSAN_HALVINGS_SHIFT = 61 };
CLSAN_INLINE ulong clsan_pack_warp(uint apart, ulong rank) {
  const ulong halvings = (apart < 32) + (apart < 16) + (apart < 8) + (apart < 4) + (apart < 2);
  return halvings << CLSAN_HALVINGS_SHIFT | rank;
}
CLSAN_INLINE uint clsan_warp_of(ulong rank) { return CLSAN_WIDEST_WARP >> (rank >> CLSAN_HALVINGS_SHIFT); }
CLSAN_INLINE ulong clsan_without_warp(ulong rank) { return rank & ((1UL << CLSAN_HALVINGS_SHIFT) - 1); }

#ifdef __cplusplus
/// The most sites that a detail can name.
inline constexpr std::size_t kMostOtherSites = (1U << CLSAN_OBJECT_BITS) - 2;

static_assert(clsan_coordinate_of(clsan_pack_pixel(5, -7, 0), 1) == -7);

}  // namespace clsan::abi
#endif
