// Deep mode's record of who has used each granule of memory, and of which bytes have been written. It follows
// runtime.cl. checks/twins/shadow_memory/layout.cpp lays out the cells, and launch/initialised.cpp keeps the bitmaps.

// The mode of some bounds. Its two low bits are the logarithm of the granule's size.
enum { CLSAN_IN_LOCAL = 4, CLSAN_FINDS_RACES = 8, CLSAN_FINDS_UNINIT = 16, CLSAN_FINDS_DIVERGENCE = 32 };
// An access is of one class, and two clash if their classes together make CLSAN_PLAIN_WRITE.
enum { CLSAN_PLAIN_READ = 1, CLSAN_ATOMIC, CLSAN_PLAIN_WRITE, CLSAN_NEEDS = 4, CLSAN_SETS = 8, CLSAN_IS_WORD = 16 };

// A cell is one word for a granule. From the top it has an epoch, a work-item, a site, and then these fields. An epoch
// ends at a barrier and a phase at a sub-group barrier. A team is a sub-group, or one work-item if there are no phases.
#define CLSAN_IN_LAUNCH 0x3UL  // The classes of the accesses so far...
#define CLSAN_IN_EPOCH 0xCUL
#define CLSAN_IN_PHASE 0x30UL
#define CLSAN_MANY_GROUPS 0x40UL  // ...and whether others than the recorded work-item made some.
#define CLSAN_MANY_TEAMS 0x80UL
#define CLSAN_MANY_ITEMS 0x100UL
#define CLSAN_BYTES 0x1E00UL      // Which bytes of the granule all this is about.
#define CLSAN_DIGEST 0x1FE000UL   // Of the value written; 0 equals nothing, and all ones is a read and an atomic.
#define CLSAN_WRITTEN 0x1E00000UL // Only in local memory, which has no bitmap.
#define CLSAN_PHASE_BITS (CLSAN_SUB_GROUPS ? 4 : 0)
#define CLSAN_ASIDES 0x40000
#define CLSAN_GROUP_HEADER 16

// A shape has the group's three sizes, the bits that a work-item's id takes, and the mode of local variables.
CLSAN_INLINE uint clsan_side(ulong shape, uint d) { return shape >> 14 * d & 0x3FFF; }
CLSAN_INLINE uint clsan_group_size(ulong shape) { return clsan_side(shape, 0) * clsan_side(shape, 1) * clsan_side(shape, 2); }
CLSAN_INLINE uint clsan_site_shift(bool in_local) { return in_local ? 25 : 21; }
CLSAN_INLINE uint clsan_id_shift(bool in_local) { return clsan_site_shift(in_local) + CLSAN_SITE_BITS; }
CLSAN_INLINE uint clsan_epoch_shift(ulong shape, bool in_local) {
  return clsan_id_shift(in_local) + (in_local ? 14 : (uint)(shape >> 42) & 63);
}
CLSAN_INLINE uint clsan_field(ulong word, uint from, uint to) { return (uint)(word >> from & ((1UL << (to - from)) - 1)); }

// A work-item's id is `first` plus its place in its group. The id after a group's last stands for its async copies.
CLSAN_INLINE uint clsan_id_in(ulong word, ulong shape, uint first, bool in_local) {
  return clsan_field(word, clsan_id_shift(in_local), clsan_epoch_shift(shape, in_local)) + (in_local ? first : 0);
}

// 1 plus the site, above the id.
CLSAN_INLINE ulong clsan_who(ulong word, ulong shape, uint first, bool in_local) {
  return (clsan_field(word, clsan_site_shift(in_local), clsan_id_shift(in_local)) + 1UL) << 32 |
         clsan_id_in(word, shape, first, in_local);
}

// A cell has room for one access. Two more are set aside in a small table, which only serves to name them in a report.
enum { CLSAN_NOBODY, CLSAN_RECORDED, CLSAN_PEER, CLSAN_EARLIER };

CLSAN_INLINE uint clsan_aside_key(ulong cell, uint first, bool in_local, uint which) {
  return ((uint)cell + (in_local ? (first + 1) * 0x9E3779B1U : 0)) * 2 + (which - CLSAN_PEER);
}

CLSAN_INLINE void clsan_set_aside(volatile global ulong* arena, uint key, ulong who) {
  arena[key % CLSAN_ASIDES] = (ulong)(key / CLSAN_ASIDES) << 48 | who;
}

CLSAN_INLINE ulong clsan_aside(volatile global ulong* arena, uint key) {
  const ulong entry = arena[key % CLSAN_ASIDES];
  return entry >> 48 == key / CLSAN_ASIDES ? entry << 16 >> 16 : 0;
}

typedef struct {
  ulong word;
  uint fault;      // 0 for none.
  uint other;      // Where to find the access that it clashed with.
  uint set_aside;  // CLSAN_PEER for the new access, or CLSAN_EARLIER for the old one.
} clsan_Step;

// Some drivers start a new sub-group with each row of a group, and others run on.
CLSAN_INLINE bool clsan_may_be_one_team(uint a, uint b, uint row, uint team_size) {
  return a / team_size == b / team_size || (a / row == b / row && a % row / team_size == b % row / team_size);
}

// What an access makes of a cell. It may forget accesses to other bytes of the granule, but never invents one.
CLSAN_INLINE clsan_Step clsan_step(ulong old, ulong mine, ulong fenced, ulong shape, uint first, uint team_size, bool in_local) {
  clsan_Step step = {mine, 0, CLSAN_NOBODY, CLSAN_NOBODY};
  if (!(old & mine & CLSAN_BYTES)) return step;
  const uint use = mine & 3, shift = clsan_epoch_shift(shape, in_local), epoch_shift = shift + CLSAN_PHASE_BITS;
  const uint me = clsan_id_in(mine, shape, first, in_local) - first, other = clsan_id_in(old, shape, first, in_local) - first;
  // Once a counter is full, it counts as always moving on.
  const bool same_group = other <= clsan_group_size(shape);
  const bool past_barrier = (old ^ mine) >> epoch_shift != 0 || ~mine >> epoch_shift == 0;
  // A read is over at any barrier, but a write needs the fence.
  const bool same_epoch = same_group && old >= fenced && ~fenced >> epoch_shift != 0 &&
                          !(past_barrier && (old >> 2 & 3) == CLSAN_PLAIN_READ);
  const bool same_team = CLSAN_SUB_GROUPS ? clsan_may_be_one_team(me, other, clsan_side(shape, 0), team_size) : other == me;
  const bool same_phase = !CLSAN_SUB_GROUPS || ((old ^ mine) >> shift == 0 && clsan_field(~mine, shift, epoch_shift) != 0);

  // The widest circle in which someone else has used the cell in a way that clashes.
  uint level = 3;
  if (same_epoch && same_team && same_phase && (other != me || (old & CLSAN_MANY_ITEMS)) && ((old >> 4 & 3) | use) == 3) level = 2;
  const bool only_atomic_is_left = past_barrier && (old >> 2 & 3) == 3 && (old & CLSAN_DIGEST) == CLSAN_DIGEST;
  const uint in_epoch = only_atomic_is_left ? CLSAN_ATOMIC : old >> 2 & 3;
  if (same_epoch && (!same_team || (old & CLSAN_MANY_TEAMS)) && (in_epoch | use) == 3) level = 1;
  if ((!same_group || (old & CLSAN_MANY_GROUPS)) && ((old & 3) | use) == 3) level = 0;
  if (level < 3) {
    const bool was_written = (old >> 2 * level & 3) == 3, by_many = (old & CLSAN_MANY_GROUPS << level) != 0;
    const bool is_recorded = level == 0 ? !same_group : level == 1 ? !same_team : other != me;
    const bool is_equal = was_written && (mine & CLSAN_DIGEST) && !((old ^ mine) & (CLSAN_DIGEST | CLSAN_BYTES));
    if (use == CLSAN_PLAIN_READ) step.word = old;
    // Many writers can only have written equal values, and that has been recorded.
    if (use == CLSAN_PLAIN_READ && was_written && by_many && !only_atomic_is_left) return step;
    step.other = !is_recorded ? CLSAN_PEER : ((old >> 4 & 3) | use) == 3 ? CLSAN_RECORDED : CLSAN_EARLIER;
    step.fault = is_equal ? CLSAN_EQUAL_WRITES : level == 0 ? CLSAN_RACE_OF_GROUPS : past_barrier ? CLSAN_UNFENCED : CLSAN_RACE_IN_GROUP;
    if (!is_equal) return step;
  }
  if ((old ^ mine) & CLSAN_BYTES) return step;

  const ulong many = !same_group ? CLSAN_MANY_GROUPS : !same_epoch ? 0 : !same_team ? CLSAN_MANY_TEAMS :
                     same_phase && other != me ? CLSAN_MANY_ITEMS : 0;
  if (many || (old & CLSAN_MANY_GROUPS) || (same_epoch && (old & CLSAN_MANY_TEAMS))) {
    step.word = old | (old & CLSAN_MANY_GROUPS ? 0 : many);
    if (step.word != old) step.set_aside = CLSAN_PEER;
  } else if (!same_epoch || !same_phase) {
    step.word |= old & (CLSAN_IN_LAUNCH | (same_epoch ? CLSAN_IN_EPOCH : 0) | (use == CLSAN_PLAIN_WRITE || in_local ? 0 : CLSAN_DIGEST));
    if (!in_local && (old >> 4 & 3) == (old & 3) && ((old & 3) | use) != use) step.set_aside = CLSAN_EARLIER;
  } else if (use == CLSAN_PLAIN_WRITE) {
    step.word |= old & CLSAN_MANY_ITEMS;
    if ((old & CLSAN_IN_PHASE) == CLSAN_IN_PHASE && ((old ^ mine) & CLSAN_DIGEST)) step.word &= ~CLSAN_DIGEST;
  } else {
    // Of a read and an atomic by one work-item, the read stays on record.
    step.word = (use == CLSAN_PLAIN_READ && (old >> 4 & 3) == CLSAN_ATOMIC ? mine | (old & 0x1FF) : old) | use * 0x15;
    if (((old >> 4 & 3) ^ use) == 3) step.word |= CLSAN_DIGEST;
  }
  return step;
}

// Which of the `width` bytes at `at` the access uses. Bit i of `lanes` stands for its bytes from i << unit.
CLSAN_INLINE uint clsan_bytes_used(ulong at, uint width, ulong offset, ulong size, ulong lanes, uint unit) {
  if (lanes == ~0UL && at >= offset && at + width <= offset + size) return (1U << width) - 1;
  uint used = 0;
  for (uint byte = 0; byte < width; byte++) {
    const ulong place = at + byte - offset;
    if (place < size && (lanes == ~0UL || (lanes >> (place >> unit) & 1))) used |= 1U << byte;
  }
  return used;
}

// A fault's rank is its offset above the other work-item, and its size is the shape, from which the host tells ids.
// Local memory comes as a number, since PoCL inlines every function that takes a pointer to it.
CLSAN_LOOPS void clsan_touch(global ulong* log, global uint* flag, ulong launch, global ulong* arena,
                                                  size_t local_address, ulong shape, uint first, uint team_size, ulong access, ulong fenced,
                                                  uint how, uint mode, uint object, ulong cells, volatile global uint* bitmap,
                                                  ulong offset, uint size, ulong lanes) {
  if (!(mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT))) return;
  local ulong* const local_cells = (local ulong*)local_address;
  const bool in_local = (mode & CLSAN_IN_LOCAL) != 0;
  const uint grain = mode & 3, site = clsan_field(access, clsan_site_shift(in_local), clsan_id_shift(in_local));
  const uint me = clsan_id_in(access, shape, first, in_local);
  uint missing = 0, present = 0, fault = 0;
  ulong other = 0, where = 0;
  for (ulong at = offset >> grain << grain; at < offset + size; at += 1 << grain) {
    const uint used = clsan_bytes_used(at, 1 << grain, offset, size, lanes, how >> 8);
    uint written = used;
    if (bitmap) {
      written = bitmap[at / 32] >> at % 32;
      if ((how & CLSAN_SETS) && (used & ~written)) atomic_or(bitmap + at / 32, used << at % 32);
    }
    const ulong cell = cells + (at >> grain);
    for (bool settled = !used || !(in_local || (mode & CLSAN_FINDS_RACES)); !settled;) {
      const ulong seen = in_local ? ((volatile local ulong*)local_cells)[cell] : ((volatile global ulong*)arena)[cell];
      const ulong old = in_local ? seen & ~CLSAN_WRITTEN : seen, mine = access | (ulong)used << 9;
      clsan_Step step = {old, 0, CLSAN_NOBODY, CLSAN_NOBODY};
      if ((how & 3) && (mode & CLSAN_FINDS_RACES)) step = clsan_step(old, mine, fenced, shape, first, team_size, in_local);
      if (in_local) {
        written = (uint)(seen >> 21);
        step.word |= (seen & CLSAN_WRITTEN) | (how & CLSAN_SETS ? (ulong)used << 21 : 0);
      }
      if (step.set_aside) {
        clsan_set_aside(arena, clsan_aside_key(cell, first, in_local, step.set_aside),
                        clsan_who(step.set_aside == CLSAN_PEER ? mine : old, shape, first, in_local));
      }
      settled = step.word == seen ||
                seen == (in_local ? clsan_swap_local(clsan_locks(log), first, local_cells + cell, seen, step.word)
                                  : clsan_swap(clsan_locks(log), arena + cell, seen, step.word));
      if (!settled || !step.fault || (fault && step.fault >= fault)) continue;
      fault = step.fault;
      where = at > offset ? at : offset;
      const ulong neighbour = in_local && step.other == CLSAN_PEER && (old >> 2 & 3) == CLSAN_PLAIN_READ ? old >> 13 & 0xFF : 0;
      other = step.other == CLSAN_RECORDED || neighbour ? clsan_who(old ^ neighbour << clsan_id_shift(true), shape, first, in_local)
                                                        : clsan_aside(arena, clsan_aside_key(cell, first, in_local, step.other));
    }
    missing |= used & ~written;
    present |= used & written;
  }
  if (fault) {
    if ((uint)other == me) other = 0;
    clsan_record(log, flag, launch, site * CLSAN_FAULTS + fault, object | (uint)(other >> 32) << 16, shape,
                 where << 30 | (uint)other, me);
  }
  if (missing && (how & CLSAN_NEEDS) && (mode & CLSAN_FINDS_UNINIT)) {
    clsan_record(log, flag, launch, site * CLSAN_FAULTS + (present ? CLSAN_PARTLY_UNINIT : CLSAN_UNINIT), object, shape,
                 offset << 30, me);
  }
}

CLSAN_INLINE ulong clsan_swap_in_group(const clsan_Context* context, volatile local ulong* word, ulong expected, ulong value) {
  return clsan_swap_local(clsan_locks(context->log), context->first, word, expected, value);
}

// The commonest step on a GPU, a read of a word of a tile, with plain stores: many lanes would queue for one atomic.
// Of the lanes that store at once one wins. A near neighbour at the same site then leaves, in place of the digest, the
// bits in which its id differs. There are no branches, as lanes that part here are slow to meet again.
CLSAN_INLINE bool clsan_read_tile(const clsan_Context* context, uint cell, ulong access) {
  const ulong mine = access | CLSAN_BYTES | CLSAN_WRITTEN;
  volatile local ulong* const place = context->cells + cell;
  const ulong before = *place;
  if ((before < context->fenced_local) & ((before & CLSAN_WRITTEN) == CLSAN_WRITTEN)) *place = mine;
  const ulong word = *place, differences = word ^ mine, near = 0xFFUL << clsan_id_shift(true);
  const bool is_near = (differences & ~near) == 0;
  if (is_near & (differences != 0)) *place = word | CLSAN_MANY_TEAMS | differences >> (clsan_id_shift(true) - 13);
  const ulong state = ~0UL << clsan_epoch_shift(0, true) | CLSAN_IN_EPOCH | CLSAN_MANY_TEAMS | CLSAN_BYTES | CLSAN_WRITTEN;
  return is_near | ((differences & state) == CLSAN_MANY_TEAMS);
}

// The next commonest: a write to a word that nothing has used since the last barrier, or at all.
CLSAN_INLINE bool clsan_write_first(const clsan_Context* context, ulong cell, ulong access, uint how, bool in_local) {
  if (!in_local) return clsan_swap(clsan_locks(context->log), context->arena + cell, 0UL, access | CLSAN_BYTES) == 0;
  volatile local ulong* const place = context->cells + (uint)cell;
  const ulong word = *place;
  return word < context->fenced_local && (!(how & CLSAN_NEEDS) || (word & CLSAN_WRITTEN) == CLSAN_WRITTEN) &&
         clsan_swap_in_group(context, place, word, access | CLSAN_BYTES | CLSAN_WRITTEN) == word;
}

CLSAN_INLINE void clsan_touch_as(const clsan_Context* context, ulong access, uint how, clsan_Bounds bounds, ulong address,
                                 uint size, ulong lanes) {
  clsan_touch(context->log, context->flag, context->launch, context->arena, (size_t)context->cells, context->shape, context->first,
              context->team_size, access, bounds.mode & CLSAN_IN_LOCAL ? context->fenced_local : context->fenced_global, how, bounds.mode, bounds.object & 0xFFFF, bounds.cells, bounds.bitmap,
              address - bounds.origin, size, lanes);
}

CLSAN_INLINE ulong clsan_access(const clsan_Context* context, uint site, uint how, bool in_local) {
  return (in_local ? context->now_local : context->now_global) | (ulong)site << clsan_site_shift(in_local) | (how & 3) * 0x15;
}

CLSAN_INLINE void clsan_update_cells(const clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                                     uint size, ulong lanes, uint digest, bool is_outside) {
  // Each branch costs a CPU driver's compiler far more than the call costs its device.
  if (CLSAN_FOR_GPU && (is_outside || !(bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT)))) return;
  if (!CLSAN_FOR_GPU) bounds.mode &= is_outside ? CLSAN_IN_LOCAL : ~0U;
  const bool in_local = (bounds.mode & CLSAN_IN_LOCAL) != 0;
  const ulong access = clsan_access(context, site, how, in_local) | (ulong)digest << 13;
  if (CLSAN_FOR_GPU && CLSAN_HAS_WIDE_ATOMICS && !CLSAN_SUB_GROUPS && (how & CLSAN_IS_WORD) &&
      bounds.mode == (CLSAN_FINDS_RACES | 2 | (in_local ? CLSAN_IN_LOCAL | CLSAN_FINDS_UNINIT : 0))) {
    const ulong cell = bounds.cells + (address - bounds.origin) / 4;
    if ((how & 3) == 0 && in_local && (context->cells[(uint)cell] & CLSAN_WRITTEN) == CLSAN_WRITTEN) return;
    if ((how & 3) == CLSAN_PLAIN_READ && in_local && clsan_read_tile(context, (uint)cell, access)) return;
    if ((how & 3) == CLSAN_PLAIN_WRITE && clsan_write_first(context, cell, access, how, in_local)) return;
  }
  clsan_touch_as(context, access, how, bounds, address, size, lanes);
}

// Follows an access that is about to be performed. Bits 8 and up of `how` are the unit of `lanes`.
CLSAN_INLINE bool clsan_track(const clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                              uint size, ulong lanes, uint digest, bool is_outside) {
  const uint in_step = clsan_active_lanes();
  clsan_update_cells(context, site, how, bounds, address, size, lanes, digest, is_outside);
  clsan_wait_for_lanes(in_step);
  return true;
}

// 0 if this byte of local memory has been written, and else where it is.
CLSAN_INLINE ulong clsan_blank(const clsan_Context* context, clsan_Bounds bounds, ulong address, bool is_outside) {
  if (is_outside || !(bounds.mode & CLSAN_FINDS_UNINIT)) return 0;
  const uint offset = address - bounds.origin, grain = bounds.mode & 3;
  const uint written = context->cells[(uint)bounds.cells + (offset >> grain)] >> 21;
  return written >> offset % (1U << grain) & 1 ? 0 : (ulong)offset << 30 | 0x10000 | (bounds.object & 0xFFFF);
}

CLSAN_INLINE void clsan_use_blank(const clsan_Context* context, uint site, ulong* blank) {
  if (*blank) {
    clsan_record(context->log, context->flag, context->launch, site * CLSAN_FAULTS + CLSAN_UNINIT, *blank & 0xFFFF, context->shape,
                 *blank >> 30 << 30, context->first + context->place);
  }
  *blank = 0;
}

// Bad accesses that are performed anyway have no cells.
CLSAN_INLINE bool clsan_is_outside(clsan_Bounds bounds, ulong address, ulong size) {
  const ulong room = clsan_size(bounds);
  return address - bounds.base >= (room >= size ? room - size + 1 : 0);
}

// Of bytes in any address space. Unrolled, it does not force a private value into memory.
#define CLSAN_DIGEST_OF(bytes, size) __extension__ ({                                                                  \
    uint clsan_folded = 0;                                                                                             \
    _Pragma("unroll") for (uint clsan_byte = 0; clsan_byte < size; clsan_byte++) clsan_folded = clsan_folded * 31 + (bytes)[clsan_byte]; \
    clsan_folded % 251 + 1;                                                                                            \
  })

// One side of an async copy, whose elements the group shares out.
CLSAN_INLINE void clsan_track_copy(const clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                                   uint size, ulong count, ulong stride) {
  if (!(bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT))) return;
  const bool in_local = (bounds.mode & CLSAN_IN_LOCAL) != 0;
  const ulong to_copier = (ulong)(clsan_group_size(context->shape) - context->place) << clsan_id_shift(in_local);
  const ulong access = clsan_access(context, site, how, in_local) + to_copier;
  const uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (ulong i = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); i < count; i += items) {
    const ulong element = address + i * stride * size;
    if (!clsan_is_outside(bounds, element, size)) clsan_touch_as(context, access, how, bounds, element, size, ~0UL);
  }
}

// A place has the pointer's offset from where the cells and the bitmap count, above the mode, and then the first cell.
CLSAN_INLINE clsan_Bounds clsan_shadowed(clsan_Bounds bounds, ulong2 place, global uint* bitmap) {
  bounds.origin = bounds.base - (place.x >> 8);
  bounds.mode = place.x & 0xFF;
  bounds.cells = place.y;
  bounds.bitmap = bitmap;
  return bounds;
}

// A kernel's local variables have cells one after another, as far as there is room.
CLSAN_INLINE clsan_Bounds clsan_local_variable(const clsan_Context* context, clsan_Bounds bounds, uint offset) {
  const uint mode = (uint)(context->shape >> 48) & ~CLSAN_FINDS_DIVERGENCE;
  bounds.origin = bounds.base;
  bounds.mode = offset + bounds.readable <= context->covered ? mode : CLSAN_IN_LOCAL;
  bounds.mode |= CLSAN_IN_LOCAL;
  bounds.cells = CLSAN_GROUP_HEADER + (offset >> (mode & 3));
  return bounds;
}
