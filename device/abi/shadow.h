// Deep mode's shadow memory, which has a cell of 64 bits for each granule of 1, 2 or 4 bytes.
//
//   the pool, in global memory      | side table   | cells of the buffers that the kernel may write          |
//   each group's local memory       | group header | cells of local variables | cells of each local argument |
//
// Which bytes of a buffer have been written outlasts a launch, so that is kept apart, in a bitmap for each buffer.
#ifdef __cplusplus
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "device/abi/arguments.h"
#include "device/abi/faults.h"
#include "device/abi/language.h"

namespace clsan::abi {
#endif

enum { CLSAN_SIDE_TABLE_WORDS = 0x40000, CLSAN_GROUP_HEADER_WORDS = 16 };

// A mode says what to look for in some memory. The grain is the logarithm of the granule's size.
//
//           6              5           4        3         2       1   0
//   | trusts warps | divergence | uninit | races | is local | grain |
enum {
  CLSAN_GRAIN = 3,
  CLSAN_WORD_GRAIN = 2,
  CLSAN_IN_LOCAL = 4,
  CLSAN_FINDS_RACES = 8,
  CLSAN_FINDS_UNINIT = 16,
  CLSAN_FINDS_DIVERGENCE = 32,
  CLSAN_TRUSTS_WARPS = 64,  // The kernel has been reported for relying on lockstep, so those races are no news.
};

// The argument `layout` is a ulong2. Its x is a shape, whose sizes are 0 if the driver chooses the work-groups.
//
//    54                    48 47     42 41     28 27     14 13      0
//   | mode of local variables | id bits |  size z |  size y |  size x |
enum { CLSAN_SIDE_BITS = 14, CLSAN_ID_BITS_SHIFT = 3 * CLSAN_SIDE_BITS, CLSAN_MODE_SHIFT = 48 };
CLSAN_INLINE ulong clsan_pack_sides(ulong x, ulong y, ulong z) {
  return x | y << CLSAN_SIDE_BITS | z << 2 * CLSAN_SIDE_BITS;
}
CLSAN_INLINE ulong clsan_pack_shape(ulong sides, ulong id_bits, ulong mode) {
  return sides | id_bits << CLSAN_ID_BITS_SHIFT | mode << CLSAN_MODE_SHIFT;
}
CLSAN_INLINE uint clsan_side_of(ulong shape, uint d) {
  return shape >> CLSAN_SIDE_BITS * d & ((1 << CLSAN_SIDE_BITS) - 1);
}
CLSAN_INLINE uint clsan_id_bits_of(ulong shape) {
  return (uint)clsan_field(shape, CLSAN_ID_BITS_SHIFT, CLSAN_MODE_SHIFT);
}
CLSAN_INLINE uint clsan_mode_of_shape(ulong shape) { return (uint)(shape >> CLSAN_MODE_SHIFT); }
CLSAN_INLINE uint clsan_group_size(ulong shape) {
  return clsan_side_of(shape, 0) * clsan_side_of(shape, 1) * clsan_side_of(shape, 2);
}

// A work-item's id is its linear group id times this, plus its linear local id. The one id that is left over in each
// group stands for the group's async copies.
CLSAN_INLINE ulong clsan_ids_in_group(ulong group_size) { return group_size + 1; }

// The layout's y describes local memory.
//
//    63                                    32 31                              0
//   | bytes of local variables that have cells | words to clear, with the header |
CLSAN_INLINE ulong clsan_pack_local_layout(ulong covered, ulong words) { return covered << 32 | words; }
CLSAN_INLINE uint clsan_covered_of(ulong local_layout) { return (uint)(local_layout >> 32); }
CLSAN_INLINE uint clsan_local_words_of(ulong local_layout) { return (uint)local_layout; }

// A parameter's `place` is a ulong2. Its y is the index of the cell for the address from which the cells and the bitmap
// count. Its x has the distance of the parameter's memory from that address, which is a sub-buffer's origin.
//
//    63            8 7      0
//   |    origin     |  mode  |
enum { CLSAN_ORIGIN_SHIFT = 8 };
CLSAN_INLINE ulong clsan_pack_place(ulong origin, ulong mode) { return origin << CLSAN_ORIGIN_SHIFT | mode; }
CLSAN_INLINE ulong clsan_origin_of(ulong place) { return place >> CLSAN_ORIGIN_SHIFT; }
CLSAN_INLINE uint clsan_mode_of_place(ulong place) { return (uint)clsan_field(place, 0, CLSAN_ORIGIN_SHIFT); }

// An access is of one class. Two accesses conflict if the OR of their classes is CLSAN_PLAIN_WRITE.
enum { CLSAN_PLAIN_READ = 1, CLSAN_ATOMIC, CLSAN_PLAIN_WRITE, CLSAN_CLASS = 3 };

// A cell records one access, and sums up the others. An epoch ends at a barrier, and a phase at a sub-group barrier.
// In a program without sub-group barriers there is no phase, and each work-item counts as a sub-group of its own.
//
//    63                            25     24     21 20        13 12    9 8    6 5       0
//   | epoch | phase | id | site                    | value hash | bytes | many | classes |   in global memory
//   | epoch | phase | id | site | spoilt | written | value hash | bytes | many | classes |   in local memory
//
// In global memory the site begins at bit 21 and the id takes the shape's id bits. In local memory the id is the linear
// local one. The site takes as many bits as the twin needs, and the epoch all that are left.
enum {
  CLSAN_EPOCH_CLASS_SHIFT = 2,
  CLSAN_PHASE_CLASS_SHIFT = 4,
  CLSAN_BYTES_SHIFT = 9,
  CLSAN_HASH_SHIFT = 13,
  CLSAN_WRITTEN_SHIFT = 21,
  CLSAN_GLOBAL_SITE_SHIFT = CLSAN_WRITTEN_SHIFT,
  CLSAN_LOCAL_SITE_SHIFT = CLSAN_WRITTEN_SHIFT + 5,
  CLSAN_LOCAL_ID_BITS = 14,
  CLSAN_SUB_GROUP_PHASE_BITS = 4,
  CLSAN_LEAST_EPOCH_BITS = 2,

  // The OR of the classes of the accesses so far in the launch, the epoch and the phase.
  CLSAN_IN_LAUNCH = 3,
  CLSAN_IN_EPOCH = 3 << CLSAN_EPOCH_CLASS_SHIFT,
  CLSAN_IN_PHASE = 3 << CLSAN_PHASE_CLASS_SHIFT,
  // Whether some of them were made in another group, in another sub-group or by another work-item than the recorded
  // one.
  CLSAN_MANY_GROUPS = 0x40,
  CLSAN_MANY_SUB_GROUPS = 0x80,
  CLSAN_MANY_ITEMS = 0x100,
  CLSAN_HISTORY = (1 << CLSAN_BYTES_SHIFT) - 1,  // The classes and `many` together.
  // Which bytes of the granule all this is about.
  CLSAN_BYTES = 0xF << CLSAN_BYTES_SHIFT,
  // Of the value written. 0 equals nothing, and all ones stands for a read and an atomic.
  CLSAN_VALUE_HASH = 0xFF << CLSAN_HASH_SHIFT,
  // Which bytes have been written. Local memory has no bitmap.
  CLSAN_WRITTEN = 0xF << CLSAN_WRITTEN_SHIFT,
  // The other bytes were stored to, but with an unwritten value.
  CLSAN_SPOILT = 0x10 << CLSAN_WRITTEN_SHIFT,
};
CLSAN_INLINE ulong clsan_class_in_launch(ulong cell) { return cell & CLSAN_IN_LAUNCH; }
CLSAN_INLINE ulong clsan_class_in_epoch(ulong cell) { return cell >> CLSAN_EPOCH_CLASS_SHIFT & CLSAN_CLASS; }
CLSAN_INLINE ulong clsan_class_in_phase(ulong cell) { return cell >> CLSAN_PHASE_CLASS_SHIFT & CLSAN_CLASS; }
CLSAN_INLINE uint clsan_in_all_classes(uint use) {
  return use * (1 | 1 << CLSAN_EPOCH_CLASS_SHIFT | 1 << CLSAN_PHASE_CLASS_SHIFT);
}
CLSAN_INLINE ulong clsan_value_hash_of(ulong cell) { return clsan_field(cell, CLSAN_HASH_SHIFT, CLSAN_WRITTEN_SHIFT); }
CLSAN_INLINE uint clsan_site_shift(bool in_local) {
  return in_local ? CLSAN_LOCAL_SITE_SHIFT : CLSAN_GLOBAL_SITE_SHIFT;
}

// A lean twin has cells of 32 bits instead. Each is the OR of all its accesses, so one atomic updates it. An id is kept
// as a code, which has its low bits and then the number of zeros among them. In global memory a cell is for the launch.
//
//    31                    2 1     0
//   |         codes         | class |
enum { CLSAN_LEAN_ID_SHIFT = 2, CLSAN_LEAN_ID_BITS = 25 };

// A group cell is for one epoch of one group, and has the codes of linear local ids. All cells of local memory are
// such. In a kernel with barriers one also follows each cell of global memory, whose codes then stand for whole groups.
//
//       31        30      29   18      17          16      15    2 1     0
//   | stored | written | epoch | unfenced | is write | codes | class |
enum {
  CLSAN_LEAN_LOCAL_ID_BITS = 10,
  CLSAN_LEAN_CODES = 0x3FFF << CLSAN_LEAN_ID_SHIFT,
  CLSAN_LEAN_IS_WRITE = 1 << 16,  // The class does not tell a plain write from a read and an atomic.
  CLSAN_LEAN_UNFENCED = 1 << 17,  // Some of the accesses came before a barrier that does not fence this memory.
  CLSAN_LEAN_EPOCH_SHIFT = 18,
  CLSAN_LEAN_EPOCH = 0xFFF << CLSAN_LEAN_EPOCH_SHIFT,
};
// Of local memory. A store sets both, and then clears the second if its value is unwritten.
#define CLSAN_LEAN_STORED 0x80000000U
#define CLSAN_LEAN_WRITTEN 0x40000000U

// The word `how`, which the rewriter gives for each access, has its class and what it means for uninitialised memory.
// A bit of the access's lanes stands for 1 << unit bytes. An access is aligned if it uses all of some words, or a part
// of one that starts at a multiple of its size.
//
//    31     8           6                    5                    4            3       2     1   0
//   |  unit  | | aligned in group | may rely on lockstep | aligned in buffer | sets | needs | class |
enum {
  CLSAN_NEEDS = 4,
  CLSAN_SETS = 8,
  CLSAN_ALIGNED_IN_BUFFER = 16,
  CLSAN_MAY_RELY_ON_LOCKSTEP = 32,
  CLSAN_ALIGNED_IN_GROUP = 64,
  CLSAN_UNIT_SHIFT = 8,
};

#ifndef __cplusplus
// These depend on the twin, which defines CLSAN_SITE_BITS and CLSAN_SUB_GROUPS.
#define CLSAN_PHASE_BITS (CLSAN_SUB_GROUPS ? CLSAN_SUB_GROUP_PHASE_BITS : 0)
CLSAN_INLINE uint clsan_id_shift(bool in_local) { return clsan_site_shift(in_local) + CLSAN_SITE_BITS; }
// Where the phase begins, or the epoch if there is none.
CLSAN_INLINE uint clsan_epoch_shift(ulong shape, bool in_local) {
  return clsan_id_shift(in_local) + (in_local ? CLSAN_LOCAL_ID_BITS : clsan_id_bits_of(shape));
}
CLSAN_INLINE uint clsan_site_in(ulong cell, bool in_local) {
  return (uint)clsan_field(cell, clsan_site_shift(in_local), clsan_id_shift(in_local));
}
// `first` is the id of the group's first work-item.
CLSAN_INLINE uint clsan_id_in(ulong cell, ulong shape, uint first, bool in_local) {
  return (uint)clsan_field(cell, clsan_id_shift(in_local), clsan_epoch_shift(shape, in_local)) + (in_local ? first : 0);
}
#endif

#ifdef __cplusplus
using Cell = ulong;
using LeanCell = uint;
inline constexpr std::size_t kSideTableBytes = CLSAN_SIDE_TABLE_WORDS * sizeof(Cell);
inline constexpr std::size_t kGroupHeaderBytes = CLSAN_GROUP_HEADER_WORDS * sizeof(Cell);

inline constexpr uint kWordBytes = 1 << CLSAN_WORD_GRAIN;

/// The largest granule that an access fills, or that it fills several of.
constexpr uint granule_of(ulong size, ulong alignment) {
  return static_cast<uint>(std::gcd(std::gcd(size, alignment), kWordBytes));
}

/// As the word `how` means it.
constexpr bool is_aligned(ulong size, ulong alignment) {
  return granule_of(size, alignment) == std::min<ulong>(size, kWordBytes);
}

/// The bits that a cell needs to name any of a twin's sites.
constexpr uint site_bits(std::size_t sites) { return static_cast<uint>(std::bit_width(sites)); }

/// Whether a cell of global memory, and a fault's rank, can tell apart ids of this many bits.
constexpr bool can_hold_ids(uint id_bits, std::size_t sites, bool has_sub_group_barriers) {
  const uint counters = CLSAN_LEAST_EPOCH_BITS + (has_sub_group_barriers ? CLSAN_SUB_GROUP_PHASE_BITS : 0);
  return id_bits <= CLSAN_MOST_ID_BITS && CLSAN_GLOBAL_SITE_SHIFT + site_bits(sites) + id_bits + counters <= 64;
}

}  // namespace clsan::abi
#endif
