// The deep checks of a lean twin. As in lean.cl there is no call and no retry: a work-item notes one race and one use
// of an unwritten value, and records them when the kernel ends. lean_cells.cl has the changes to a cell.

CLSAN_INLINE void clsan_enter_lean(clsan_Context* context) {
  const uint lanes = (uint)(clsan_lane_bits(context->shape) >> clsan_id_shift(true));
  context->code = clsan_code_of(context->first + (CLSAN_PAIRS_CELLS ? 0 : context->local_index), CLSAN_LEAN_ID_BITS);
  context->code_in_group = clsan_code_of(context->local_index, CLSAN_LEAN_LOCAL_ID_BITS);
  context->code_in_local = clsan_code_of(context->local_index & ~lanes, CLSAN_LEAN_LOCAL_ID_BITS);
}

// A bit beyond those of any mode. clsan_if_in_buffer knows a buffer by a mode that is not 0, which its grain may be.
enum { CLSAN_HAS_GRAIN = 128 };

// The driver's compiler must know the grain, or each access would be a loop, and whether the memory is local. Cells and
// bits then count from the pointer itself, which the layer sees to be at the start of a word of the bitmap.
CLSAN_INLINE clsan_Bounds clsan_with_grain(clsan_Bounds bounds, uint grain, bool is_local) {
  const ulong origin = is_local ? 0 : bounds.base - bounds.origin;
  bounds.mode &= CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT;
  bounds.mode |= CLSAN_HAS_GRAIN | (is_local ? CLSAN_IN_LOCAL : 0) | grain;
  bounds.origin = bounds.base;
  bounds.cells += origin >> grain;
  bounds.bitmap += origin / CLSAN_BYTES_IN_WORD;
  return bounds;
}

// `first` counts the cells of the kernel's local variables before this one.
CLSAN_INLINE clsan_Bounds clsan_lean_variable(clsan_Bounds bounds, uint first, uint grain) {
  bounds.cells = 2 * CLSAN_GROUP_HEADER_WORDS + first;
  return clsan_with_grain(bounds, grain, true);
}

// It keeps the first, since a later one may only have met a race that others made. `in_group` tells the sort of cell.
CLSAN_INLINE void clsan_note_race(clsan_Context* context, uint site, uint use, clsan_Bounds bounds, ulong at, uint seen,
                                  bool has_others, bool in_group) {
  const bool is_noted = clsan_conflicts(seen, use) & has_others & (context->noted_cell == 0);
  const uint word =
      clsan_pack_object(clsan_object_of(bounds.object), site << 2 | in_group << 1 | (use == CLSAN_PLAIN_WRITE));
  context->noted_cell = is_noted ? seen : context->noted_cell;
  context->noted_race = is_noted ? word : context->noted_race;
  context->noted_race_at = is_noted ? at : context->noted_race_at;
}

CLSAN_INLINE bool clsan_has_others_in_group(const clsan_Context* context, uint seen, uint code) {
  return ((seen & CLSAN_LEAN_CODES) != code) & !clsan_is_out_of_epochs(context);
}

// A use word of 0 says that the read itself is the use.
CLSAN_INLINE void clsan_use(clsan_Context* context, uint use, uint slots, clsan_Poison poison) {
  const uint unwritten = CLSAN_SLOTS_OF(poison) & slots;
  const uint word = (use + 1) << 1 | (unwritten != slots);
  context->noted_use = unwritten ? word : context->noted_use;
  context->noted_poison = unwritten ? CLSAN_ORIGIN_OF(poison) : context->noted_poison;
}

// Which of the `width` bytes from `at` are unwritten, as far as they lie in one word of the bitmap.
CLSAN_INLINE uint clsan_unwritten_in_buffer(clsan_Bounds bounds, ulong at, uint width, bool is_followed) {
  const uint word = is_followed ? bounds.bitmap[at / CLSAN_BYTES_IN_WORD] : ~0U;
  return ~word >> at % CLSAN_BYTES_IN_WORD & ((1U << width) - 1);
}

CLSAN_INLINE bool clsan_uses_part(uint how, ulong lanes, uint part) {
  return lanes == ~0UL || (lanes >> (part >> (how >> CLSAN_UNIT_SHIFT)) & 1);
}

// For an access that is itself a use of what it reads.
CLSAN_INLINE void clsan_need(clsan_Context* context, uint site, clsan_Bounds bounds, ulong offset, bool lacks_some,
                             bool has_some) {
  const ulong origin = clsan_pack_origin(site, clsan_object_of(bounds.object), offset);
  clsan_use(context, 0, 1, clsan_poison(origin | (has_some ? CLSAN_PARTIAL : 0), lacks_some));
}

CLSAN_INLINE void clsan_track_in_buffer(clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong offset,
                                        uint size, ulong lanes) {
  const uint grain = bounds.mode & CLSAN_GRAIN, width = 1U << grain, use = how & CLSAN_CLASS;
  const bool has_cells = context->is_allowed & ((bounds.mode & CLSAN_FINDS_RACES) != 0);
  context->may_be_unwritten = context->is_allowed & ((bounds.mode & CLSAN_FINDS_UNINIT) != 0);
  bool lacks_some = false, has_some = false;
  for (uint part = 0; part < size; part += width) {
    if (!clsan_uses_part(how, lanes, part)) continue;
    const ulong at = offset + part;
    if (use) {
      volatile global uint* const cell =
          (global uint*)context->pool + ((bounds.cells + (at >> grain)) << CLSAN_PAIRS_CELLS);
      const uint seen = has_cells ? atomic_or(cell, context->code | use) : 0;
#if CLSAN_PAIRS_CELLS
      uint in_group = 0;
      if (has_cells)
        CLSAN_ADD_TO_CELL(in_group, cell + 1, context->epoch, context->epoch_of_global_fence, context->code_in_group,
                          use, 0);
#endif
      clsan_note_race(context, site, use, bounds, offset, seen, (seen ^ context->code) > CLSAN_CLASS, false);
#if CLSAN_PAIRS_CELLS
      clsan_note_race(context, site, use, bounds, offset, in_group,
                      clsan_has_others_in_group(context, in_group, context->code_in_group), true);
#endif
    }
    if (!(how & (CLSAN_NEEDS | CLSAN_SETS))) continue;
    const uint missing = clsan_unwritten_in_buffer(bounds, at, width, context->may_be_unwritten);
    if ((how & CLSAN_SETS) && missing)
      atomic_or(bounds.bitmap + at / CLSAN_BYTES_IN_WORD, missing << at % CLSAN_BYTES_IN_WORD);
    lacks_some |= missing != 0;
    has_some |= missing != (1U << width) - 1;
  }
  if (how & CLSAN_NEEDS) clsan_need(context, site, bounds, offset, lacks_some, has_some);
}

// Most accesses only look at their cells. Local memory always has cells, whatever the launch is to find.
CLSAN_INLINE void clsan_track_in_local(clsan_Context* context, uint site, uint how, clsan_Bounds bounds, uint offset,
                                       uint size, ulong lanes) {
  const uint width = 1U << (bounds.mode & CLSAN_GRAIN), use = how & CLSAN_CLASS;
  bool is_settled = true;
  for (uint part = 0; part < size; part += width) {
    if (clsan_uses_part(how, lanes, part))
      is_settled &=
          clsan_is_settled(context, context->is_allowed ? *clsan_local_cell(context, bounds, offset + part) : 0, use);
  }
  context->may_be_unwritten = context->is_allowed & !is_settled;
  if (__builtin_expect(!context->may_be_unwritten, 1)) return;
  uint racing = 0, in_all = ~0U, in_any = 0;
  for (uint part = 0; part < size; part += width) {
    if (!clsan_uses_part(how, lanes, part)) continue;
    uint seen;
    CLSAN_ADD_TO_CELL(seen, clsan_local_cell(context, bounds, offset + part), context->epoch,
                      context->epoch_of_local_fence, context->code_in_local, use,
                      how & CLSAN_SETS ? CLSAN_LEAN_STORED | CLSAN_LEAN_WRITTEN : 0);
    const bool races = clsan_conflicts(seen, use) & clsan_has_others_in_group(context, seen, context->code_in_local);
    racing = races & (racing == 0) ? seen : racing;
    in_all &= seen;
    in_any |= seen;
  }
  context->may_be_unwritten = !(in_all & CLSAN_LEAN_WRITTEN);
  if (use) clsan_note_race(context, site, use, bounds, offset, racing, true, true);
  if (how & CLSAN_NEEDS)
    clsan_need(context, site, bounds, offset, context->may_be_unwritten, in_any & CLSAN_LEAN_WRITTEN);
}

// The driver's compiler is much quicker if it can drop one side of each access before it looks at the bounds.
#define CLSAN_IS_IN_LOCAL(how, bounds) \
  ((how) & CLSAN_ALIGNED_IN_GROUP ||   \
   (CLSAN_HAS_LOCAL_CELLS && !((how) & CLSAN_ALIGNED_IN_BUFFER) && ((bounds).mode & CLSAN_IN_LOCAL)))

// This is evaluated for a bad access too, and then does nothing.
CLSAN_INLINE bool clsan_track(clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                              uint size, ulong lanes, uint value_hash, bool is_outside) {
  const uint in_step = clsan_lanes_to_keep_in_step(context);
  if (CLSAN_IS_IN_LOCAL(how, bounds))
    clsan_track_in_local(context, site, how, bounds, (uint)(address - bounds.origin), size, lanes);
  else
    clsan_track_in_buffer(context, site, how, bounds, address - bounds.origin, size, lanes);
  clsan_keep_in_step(context, in_step);
  return true;
}

// As for a buffer. It also notes whether any of the bytes were stored to, with an unwritten value.
CLSAN_INLINE uint clsan_unwritten_in_local(const clsan_Context* context, clsan_Bounds bounds, uint at, uint size,
                                           bool* is_spoilt) {
  const uint granule = 1U << (bounds.mode & CLSAN_GRAIN), width = size < granule ? size : granule;
  uint missing = 0;
  for (uint part = 0; part < size; part += width) {
    const uint seen = *clsan_local_cell(context, bounds, at + part);
    missing |= clsan_only_if(!(seen & CLSAN_LEAN_WRITTEN), ((1U << width) - 1) << part);
    *is_spoilt |= (seen & (CLSAN_LEAN_STORED | CLSAN_LEAN_WRITTEN)) == CLSAN_LEAN_STORED;
  }
  return missing;
}

// This and the next are as in uninit.cl.
CLSAN_INLINE clsan_Poison clsan_loaded(const clsan_Context* context, uint site, clsan_Bounds bounds, ulong address,
                                       ulong starts, uint slots, uint unit) {
  const bool in_local = CLSAN_IS_IN_LOCAL(0, bounds);
  if (in_local && __builtin_expect(!context->may_be_unwritten, 1)) return CLSAN_CLEAN;
  ulong at = address - bounds.origin;
  clsan_Poison poison = {clsan_pack_origin(site, clsan_object_of(bounds.object), at), 0};
  bool is_spoilt = false;
#pragma unroll
  for (; slots; at += unit, starts >>= 1) {
    if (!(starts & 1)) continue;
    const uint missing = in_local ? clsan_unwritten_in_local(context, bounds, at, unit, &is_spoilt)
                                  : clsan_unwritten_in_buffer(bounds, at, unit, context->may_be_unwritten);
    CLSAN_SLOTS_OF(poison) |= clsan_only_if(missing != 0, slots & -slots);
    CLSAN_ORIGIN_OF(poison) |=
        clsan_only_if((missing != 0) & (missing != (1U << unit) - 1), CLSAN_PARTIAL | CLSAN_MIXED);
    slots &= slots - 1;
  }
  const ulong stored = is_spoilt ? context->cells[clsan_word_of_origin(clsan_object_of(bounds.object))] : 0;
  if (stored) CLSAN_ORIGIN_OF(poison) = stored | (CLSAN_ORIGIN_OF(poison) & (CLSAN_PARTIAL | CLSAN_MIXED));
  return poison;
}

// No granule that this may be called for is larger than a unit.
CLSAN_INLINE void clsan_store_in_local(const clsan_Context* context, clsan_Bounds bounds, ulong address, ulong starts,
                                       uint slots, uint unit, bool is_outside, clsan_Poison poison) {
  if (__builtin_expect(!CLSAN_SLOTS_OF(poison) | !context->is_allowed | !CLSAN_IS_IN_LOCAL(0, bounds), 1)) return;
  context->cells[clsan_word_of_origin(clsan_object_of(bounds.object))] = CLSAN_ORIGIN_OF(poison);
#pragma unroll
  for (uint at = (uint)(address - bounds.origin); slots; at += unit, starts >>= 1) {
    if (!(starts & 1)) continue;
    for (uint part = 0; part < unit; part += 1U << (bounds.mode & CLSAN_GRAIN)) {
      if (CLSAN_SLOTS_OF(poison) & slots & -slots)
        atomic_and(clsan_local_cell(context, bounds, at + part), ~CLSAN_LEAN_WRITTEN);
    }
    slots &= slots - 1;
  }
}

// Whether lockstep may order the work-item's access and those that it saw in a cell.
CLSAN_INLINE bool clsan_may_be_in_step(const clsan_Context* context, uint seen, bool in_group, bool had_one_user) {
  const bool has_codes_of_groups = CLSAN_PAIRS_CELLS && !in_group;
  const bool has_codes_of_warps = in_group && (seen & CLSAN_LEAN_STORED) && clsan_lane_bits(context->shape);
  if (!(context->traits & CLSAN_MAY_RELY_ON_LOCKSTEP) || has_codes_of_groups || has_codes_of_warps) return false;
  const uint ids = (1U << (in_group ? CLSAN_LEAN_LOCAL_ID_BITS : CLSAN_LEAN_ID_BITS)) - 1;
  const uint other = ((seen >> CLSAN_LEAN_ID_SHIFT) - (in_group ? 0 : context->first)) & ids;
  return !had_one_user ||
         (other < clsan_group_size(context->shape) && (other ^ context->local_index) < CLSAN_WIDEST_WARP);
}

// Only the access that brought the race into a cell is recorded.
CLSAN_INLINE void clsan_record_noted_race(const clsan_Context* context, uint item) {
  const uint seen = context->noted_cell, race = clsan_detail_of(context->noted_race);
  const bool writes = race & 1, in_group = race & 2, was_written = (seen & CLSAN_CLASS) == CLSAN_PLAIN_WRITE;
  const bool had_one_user = in_group ? clsan_is_one_code(seen & CLSAN_LEAN_CODES, CLSAN_LEAN_LOCAL_ID_BITS)
                                     : clsan_is_one_code(seen & ~(uint)CLSAN_CLASS, CLSAN_LEAN_ID_BITS);
  if (was_written && !had_one_user) return;
  const uint fault = in_group && (seen & CLSAN_LEAN_UNFENCED)                      ? CLSAN_NOTED_UNFENCED
                     : was_written && writes                                       ? CLSAN_NOTED_WRITES
                     : clsan_may_be_in_step(context, seen, in_group, had_one_user) ? CLSAN_NOTED_IN_WARP
                                                                                   : CLSAN_NOTED_RACE;
  clsan_record(context->log, context->flag, context->launch, clsan_pack_site(race >> 2, fault),
               clsan_object_of(context->noted_race), context->shape, clsan_pack_offset(context->noted_race_at, 0),
               item);
}

CLSAN_INLINE void clsan_record_noted_deep(const clsan_Context* context) {
  const uint finds = clsan_mode_of_shape(context->shape);
  const bool has_race = (context->noted_cell != 0) & ((finds & CLSAN_FINDS_RACES) != 0);
  const bool has_use = (context->noted_use != 0) & ((finds & CLSAN_FINDS_UNINIT) != 0);
  if (__builtin_expect(!(has_race | has_use | clsan_is_out_of_epochs(context)), 1)) return;
  const uint item = context->first + context->local_index;
  if (has_race) clsan_record_noted_race(context, item);
  clsan_blame_origin(context->log, context->flag, context->launch, context->shape, item, (context->noted_use >> 1) - 1,
                     context->noted_poison, has_use, context->noted_use & 1 ? 3 : 1);
  context->flag[CLSAN_LEAN_TAG] = (uint)clsan_without_serial(context->launch);
}
