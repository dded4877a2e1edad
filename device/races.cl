// Decides whether an access races with those that a cell of shadow memory has seen. abi/shadow.h has the cell's fields,
// and shadow.cl calls these functions for each granule that an access touches.
//
// Suppose that work-item 0 writes `tile[0]`. The cell then holds its id, the present epoch and the class "plain write".
// If work-item 1 reads `tile[0]` in the same epoch, the classes conflict and the ids differ, which is a race. After a
// barrier the epoch has moved on, and the read just takes the write's place. No barrier orders two work-groups, so for
// those the classes of the whole launch count.

// 1 plus the site, above the id.
CLSAN_INLINE ulong clsan_who(ulong word, ulong shape, uint first, bool in_local) {
  return (clsan_site_in(word, in_local) + 1UL) << 32 | clsan_id_in(word, shape, first, in_local);
}

// A cell holds one access. Two more go to the side table, which only serves to name them in a report.
enum { CLSAN_NOBODY, CLSAN_RECORDED, CLSAN_PEER, CLSAN_EARLIER };

CLSAN_INLINE uint clsan_side_table_key(ulong cell, uint first, bool in_local, uint which) {
  return ((uint)cell + (in_local ? (first + 1) * 0x9E3779B1U : 0)) * 2 + (which - CLSAN_PEER);
}

CLSAN_INLINE void clsan_put_in_side_table(volatile global ulong* pool, uint key, ulong who) {
  pool[key % CLSAN_SIDE_TABLE_WORDS] = (ulong)(key / CLSAN_SIDE_TABLE_WORDS) << 48 | who;
}

CLSAN_INLINE ulong clsan_get_from_side_table(volatile global ulong* pool, uint key) {
  const ulong entry = pool[key % CLSAN_SIDE_TABLE_WORDS];
  return entry >> 48 == key / CLSAN_SIDE_TABLE_WORDS ? entry << 16 >> 16 : 0;
}

typedef struct {
  ulong word;
  uint fault;           // 0 for none.
  uint other;           // Where to find the access that it conflicts with.
  uint for_side_table;  // CLSAN_PEER for the new access, or CLSAN_EARLIER for the old one.
} clsan_Step;

// Some drivers start a new sub-group with each row of a group, and others run on.
CLSAN_INLINE bool clsan_may_share_sub_group(uint a, uint b, uint row, uint sub_group_size) {
  return a / sub_group_size == b / sub_group_size ||
         (a / row == b / row && a % row / sub_group_size == b % row / sub_group_size);
}

// The bits of a local cell's id that do not count, once the lanes of a warp are taken for one work-item.
CLSAN_INLINE ulong clsan_lane_bits(ulong shape) {
  const bool trusts_warps = CLSAN_FOR_GPU && CLSAN_MAY_TRUST_WARPS && (clsan_mode_of_shape(shape) & CLSAN_TRUSTS_WARPS);
  return trusts_warps ? 31UL << clsan_id_shift(true) : 0;
}

CLSAN_INLINE ulong clsan_as_own_if_from_warp(ulong cell, ulong mine, ulong shape) {
  const ulong apart = (cell ^ mine) & ((1UL << CLSAN_LOCAL_ID_BITS) - 1) << clsan_id_shift(true);
  return apart & ~clsan_lane_bits(shape) ? cell : cell ^ apart;
}

// What an access makes of a cell. It may forget accesses to other bytes of the granule, but never invents one.
CLSAN_INLINE clsan_Step clsan_step(ulong old, ulong mine, ulong fenced, ulong shape, uint first, uint sub_group_size,
                                   bool in_local) {
  clsan_Step step = {mine, 0, CLSAN_NOBODY, CLSAN_NOBODY};
  if (!(old & mine & CLSAN_BYTES)) return step;
  const uint use = clsan_class_in_launch(mine), shift = clsan_epoch_shift(shape, in_local),
             epoch_shift = shift + CLSAN_PHASE_BITS;
  const uint me = clsan_id_in(mine, shape, first, in_local) - first,
             other = clsan_id_in(old, shape, first, in_local) - first;
  // Once a counter is full, it counts as always moving on.
  const bool same_group = other <= clsan_group_size(shape);
  const bool past_barrier = (old ^ mine) >> epoch_shift != 0 || ~mine >> epoch_shift == 0;
  // A read is over at any barrier, but a write needs the fence.
  const bool same_epoch = same_group && old >= fenced && ~fenced >> epoch_shift != 0 &&
                          !(past_barrier && clsan_class_in_epoch(old) == CLSAN_PLAIN_READ);
  const bool same_sub_group =
      CLSAN_SUB_GROUPS ? clsan_may_share_sub_group(me, other, clsan_side_of(shape, 0), sub_group_size) : other == me;
  const bool same_phase =
      !CLSAN_SUB_GROUPS || ((old ^ mine) >> shift == 0 && (uint)clsan_field(~mine, shift, epoch_shift) != 0);

  // The widest circle in which someone else has used the cell in a way that conflicts.
  uint level = 3;
  if (same_epoch && same_sub_group && same_phase && (other != me || (old & CLSAN_MANY_ITEMS)) &&
      (clsan_class_in_phase(old) | use) == CLSAN_PLAIN_WRITE)
    level = 2;
  const bool only_atomic_is_left =
      past_barrier && clsan_class_in_epoch(old) == CLSAN_PLAIN_WRITE && (old & CLSAN_VALUE_HASH) == CLSAN_VALUE_HASH;
  const uint in_epoch = only_atomic_is_left ? CLSAN_ATOMIC : clsan_class_in_epoch(old);
  if (same_epoch && (!same_sub_group || (old & CLSAN_MANY_SUB_GROUPS)) && (in_epoch | use) == CLSAN_PLAIN_WRITE)
    level = 1;
  if ((!same_group || (old & CLSAN_MANY_GROUPS)) && (clsan_class_in_launch(old) | use) == CLSAN_PLAIN_WRITE) level = 0;
  if (level < 3) {
    const bool was_written = (old >> CLSAN_EPOCH_CLASS_SHIFT * level & CLSAN_CLASS) == CLSAN_PLAIN_WRITE,
               by_many = (old & CLSAN_MANY_GROUPS << level) != 0;
    const bool is_recorded = level == 0 ? !same_group : level == 1 ? !same_sub_group : other != me;
    const bool is_equal =
        was_written && (mine & CLSAN_VALUE_HASH) && !((old ^ mine) & (CLSAN_VALUE_HASH | CLSAN_BYTES));
    if (use == CLSAN_PLAIN_READ) step.word = old;
    // Many writers can only have written equal values, and that has been recorded.
    if (use == CLSAN_PLAIN_READ && was_written && by_many && !only_atomic_is_left) return step;
    step.other = !is_recorded                                             ? CLSAN_PEER
                 : (clsan_class_in_phase(old) | use) == CLSAN_PLAIN_WRITE ? CLSAN_RECORDED
                                                                          : CLSAN_EARLIER;
    step.fault = is_equal       ? CLSAN_EQUAL_WRITES
                 : level == 0   ? CLSAN_RACE_OF_GROUPS
                 : past_barrier ? CLSAN_UNFENCED
                                : CLSAN_RACE_IN_GROUP;
    if (!is_equal) return step;
  }
  if ((old ^ mine) & CLSAN_BYTES) return step;

  const ulong many = !same_group                 ? CLSAN_MANY_GROUPS
                     : !same_epoch               ? 0
                     : !same_sub_group           ? CLSAN_MANY_SUB_GROUPS
                     : same_phase && other != me ? CLSAN_MANY_ITEMS
                                                 : 0;
  if (many || (old & CLSAN_MANY_GROUPS) || (same_epoch && (old & CLSAN_MANY_SUB_GROUPS))) {
    step.word = old | (old & CLSAN_MANY_GROUPS ? 0 : many);
    if (step.word != old) step.for_side_table = CLSAN_PEER;
  } else if (!same_epoch || !same_phase) {
    step.word |= old & (CLSAN_IN_LAUNCH | (same_epoch ? CLSAN_IN_EPOCH : 0) |
                        (use == CLSAN_PLAIN_WRITE || in_local ? 0 : CLSAN_VALUE_HASH));
    if (!in_local && clsan_class_in_phase(old) == clsan_class_in_launch(old) &&
        (clsan_class_in_launch(old) | use) != use)
      step.for_side_table = CLSAN_EARLIER;
  } else if (use == CLSAN_PLAIN_WRITE) {
    step.word |= old & CLSAN_MANY_ITEMS;
    if ((old & CLSAN_IN_PHASE) == CLSAN_IN_PHASE && ((old ^ mine) & CLSAN_VALUE_HASH)) step.word &= ~CLSAN_VALUE_HASH;
  } else {
    // Of a read and an atomic by one work-item, the read stays on record.
    step.word =
        (use == CLSAN_PLAIN_READ && clsan_class_in_phase(old) == CLSAN_ATOMIC ? mine | (old & CLSAN_HISTORY) : old) |
        clsan_in_all_classes(use);
    if ((clsan_class_in_phase(old) ^ use) == CLSAN_PLAIN_WRITE) step.word |= CLSAN_VALUE_HASH;
  }
  return step;
}

CLSAN_INLINE ulong clsan_swap_in_group(const clsan_Context* context, volatile local ulong* word, ulong expected,
                                       ulong value) {
  return clsan_swap_local(clsan_locks(context->log), context->first, word, expected, value);
}

typedef uint __attribute__((aligned(1), may_alias)) clsan_AnyWord;

// The value hash of an lvalue in that address space. Unrolled, it does not force a private value into memory. Taken by
// bytes alone, it would be a seventh of all that NVIDIA's compiler does for a twin.
#define CLSAN_HASH_OF(space, lvalue, size)                                                          \
  __extension__({                                                                                   \
    const space uchar* const clsan_bytes = (const space uchar*)&(lvalue);                           \
    uint clsan_folded = 0;                                                                          \
    _Pragma("unroll") for (uint clsan_word = 0; clsan_word < size / 4; clsan_word++) clsan_folded = \
        clsan_folded * 31 + ((const space clsan_AnyWord*)clsan_bytes)[clsan_word];                  \
    if (size % 4 > 0) clsan_folded = clsan_folded * 31 + clsan_bytes[size / 4 * 4];                 \
    if (size % 4 > 1) clsan_folded = clsan_folded * 31 + clsan_bytes[size / 4 * 4 + 1];             \
    if (size % 4 > 2) clsan_folded = clsan_folded * 31 + clsan_bytes[size / 4 * 4 + 2];             \
    clsan_folded % 251 + 1;                                                                         \
  })
