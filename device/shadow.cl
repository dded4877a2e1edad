// Follows each access of a deep twin in shadow memory, whose layout is in abi/shadow.h.
//
// A kernel begins with clsan_enter, and calls clsan_track before each access that it performs. That finds the cell of
// each granule, has races.cl work out the cell's next state, and swaps that in. On the way it marks the bytes that the
// access writes, and notices if it reads some that are not marked.

// Which of the `width` bytes at `at` the access uses. Bit i of `lanes` stands for its bytes from i << unit.
CLSAN_INLINE uint clsan_bytes_used(ulong at, uint width, ulong offset, ulong size, ulong lanes, uint unit) {
  if (lanes == ~0UL && at >= offset && at + width <= offset + size) return (1U << width) - 1;
  uint used = 0;
  CLSAN_ROLLED
  for (uint byte = 0; byte < width; byte++) {
    const ulong place = at + byte - offset;
    if (place < size && (lanes == ~0UL || (lanes >> (place >> unit) & 1))) used |= 1U << byte;
  }
  return used;
}

// Updates the cell of each granule that an access touches, and records what that brings to light. Returns which bytes
// of any granule were unwritten.
// Local memory comes as a number, since PoCL inlines every function that takes a pointer to it.
CLSAN_LOOPS uint clsan_touch(global ulong* log, global uint* flag, ulong launch, global ulong* pool,
                             size_t local_address, ulong shape, uint first, uint sub_group_size, ulong access,
                             ulong fenced, uint how, uint mode, uint object, ulong cells, volatile global uint* bitmap,
                             ulong offset, uint size, ulong lanes) {
  if (!(mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT))) return 0;
  local ulong* const local_cells = (local ulong*)local_address;
#if !CLSAN_COMPACT  // compact.cl has tried it.
  if (CLSAN_HAS_SHORTCUTS && !CLSAN_INLINES_SHORTCUTS && clsan_is_aligned_access(how)) {
    const clsan_Context context = {log,
                                   .pool = pool,
                                   .cells = local_cells,
                                   .fenced_local = fenced,
                                   .fenced_global = fenced,
                                   .shape = shape,
                                   .first = first};
    const clsan_Bounds bounds = {.mode = mode, .cells = cells, .bitmap = (global uint*)bitmap};
    if (clsan_take_shortcut(&context, bounds, access, how, offset, size)) return 0;
  }
#endif
  const bool in_local = !CLSAN_HAS_ONLY_BUFFERS && (mode & CLSAN_IN_LOCAL);
  const uint grain = mode & CLSAN_GRAIN, site = clsan_site_in(access, in_local);
  const uint me = clsan_id_in(access, shape, first, in_local);
  uint missing = 0, present = 0, fault = 0;
  ulong other = 0, where = 0;
  CLSAN_ROLLED
  for (ulong at = offset >> grain << grain; at < offset + size; at += 1 << grain) {
    const uint used = clsan_bytes_used(at, 1 << grain, offset, size, lanes, how >> CLSAN_UNIT_SHIFT);
    uint written = used;
    if (bitmap) {
      written = bitmap[at / CLSAN_BYTES_IN_WORD] >> at % CLSAN_BYTES_IN_WORD;
      if ((how & CLSAN_SETS) && (used & ~written))
        atomic_or(bitmap + at / CLSAN_BYTES_IN_WORD, used << at % CLSAN_BYTES_IN_WORD);
    }
    const ulong cell = cells + (at >> grain);
    for (bool settled = !used || !(in_local || (mode & CLSAN_FINDS_RACES)); !settled;) {
      const ulong seen = in_local ? ((volatile local ulong*)local_cells)[cell] : ((volatile global ulong*)pool)[cell];
      const ulong mine = access | (ulong)used << CLSAN_BYTES_SHIFT;
      const ulong old =
          in_local ? clsan_as_own_if_from_warp(seen & ~(ulong)(CLSAN_WRITTEN | CLSAN_SPOILT), mine, shape) : seen;
      clsan_Step step = {old, 0, CLSAN_NOBODY, CLSAN_NOBODY};
      if ((how & CLSAN_CLASS) && (mode & CLSAN_FINDS_RACES))
        step = clsan_step(old, mine, fenced, shape, first, sub_group_size, in_local);
      if (in_local) {
        written = (uint)(seen >> CLSAN_WRITTEN_SHIFT);
        step.word |= (seen & CLSAN_WRITTEN) | (how & CLSAN_SETS ? (ulong)used << CLSAN_WRITTEN_SHIFT : 0);
        if ((step.word & CLSAN_WRITTEN) != CLSAN_WRITTEN) step.word |= seen & CLSAN_SPOILT;
      }
      if (step.for_side_table) {
        clsan_put_in_side_table(pool, clsan_side_table_key(cell, first, in_local, step.for_side_table),
                                clsan_who(step.for_side_table == CLSAN_PEER ? mine : old, shape, first, in_local));
      }
      settled = step.word == seen ||
                seen == (in_local ? clsan_swap_local(clsan_locks(log), first, local_cells + cell, seen, step.word)
                                  : clsan_swap(clsan_locks(log), pool + cell, seen, step.word));
      if (!settled || !step.fault || (fault && step.fault >= fault)) continue;
      fault = step.fault;
      where = at > offset ? at : offset;
      const ulong neighbour = in_local && step.other == CLSAN_PEER && clsan_class_in_epoch(old) == CLSAN_PLAIN_READ
                                  ? clsan_value_hash_of(old)
                                  : 0;
      other = step.other == CLSAN_RECORDED || neighbour
                  ? clsan_who(old ^ neighbour << clsan_id_shift(true), shape, first, in_local)
                  : clsan_get_from_side_table(pool, clsan_side_table_key(cell, first, in_local, step.other));
    }
    missing |= used & ~written;
    present |= used & written;
  }
  if (fault) {
    if ((uint)other == me) other = 0;
    const uint apart = ((uint)other - first) ^ (me - first);
    ulong rank = clsan_pack_offset(where, (uint)other);
    if (fault == CLSAN_RACE_IN_GROUP && (how & CLSAN_MAY_RELY_ON_LOCKSTEP) && other && apart < CLSAN_WIDEST_WARP &&
        rank == clsan_without_warp(rank)) {
      fault = CLSAN_RACE_IN_WARP;
      rank = clsan_pack_warp(apart, rank);
    }
    clsan_record(log, flag, launch, clsan_pack_site(site, fault), clsan_pack_object(object, (uint)(other >> 32)), shape,
                 rank, me);
  }
  if (missing && (how & CLSAN_NEEDS) && (mode & CLSAN_FINDS_UNINIT)) {
    clsan_record(log, flag, launch, clsan_pack_site(site, present ? CLSAN_PARTLY_UNINIT : CLSAN_UNINIT), object, shape,
                 clsan_pack_offset(offset, 0), me);
  }
  return mode & CLSAN_FINDS_UNINIT ? missing : 0;
}

CLSAN_INLINE uint clsan_touch_as(const clsan_Context* context, ulong access, uint how, clsan_Bounds bounds,
                                 ulong address, uint size, ulong lanes) {
  return clsan_touch(context->log, context->flag, context->launch, context->pool, (size_t)context->cells,
                     context->shape, context->first, context->sub_group_size, access,
                     bounds.mode & CLSAN_IN_LOCAL ? context->fenced_local : context->fenced_global,
                     how | (context->traits & CLSAN_MAY_RELY_ON_LOCKSTEP), bounds.mode, clsan_object_of(bounds.object),
                     bounds.cells, bounds.bitmap, address - bounds.origin, size, lanes);
}

CLSAN_INLINE ulong clsan_access(const clsan_Context* context, uint site, uint how, bool in_local) {
  return (in_local ? context->now_local : context->now_global) | (ulong)site << clsan_site_shift(in_local) |
         clsan_in_all_classes(how & CLSAN_CLASS);
}

CLSAN_INLINE uint clsan_update_cells(const clsan_Context* context, uint site, uint how, clsan_Bounds bounds,
                                     ulong address, uint size, ulong lanes, uint value_hash, bool is_outside) {
  // Each branch costs a CPU driver's compiler far more than the call costs its device.
  if (CLSAN_FOR_GPU && (is_outside || !(bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT)))) return 0;
  if (!CLSAN_FOR_GPU) bounds.mode &= is_outside ? CLSAN_IN_LOCAL : ~0U;
  const bool is_aligned = clsan_is_aligned_access(how);
  const bool in_local = (is_aligned ? how & CLSAN_ALIGNED_IN_GROUP : bounds.mode & CLSAN_IN_LOCAL) != 0;
  const ulong access = clsan_access(context, site, how, in_local) | (ulong)value_hash << CLSAN_HASH_SHIFT;
  if (CLSAN_HAS_SHORTCUTS && CLSAN_INLINES_SHORTCUTS && is_aligned) {
    const bool is_done = clsan_take_shortcut(context, bounds, access, how, address - bounds.origin, size);
    // An access that changes no cell needs only clsan_loaded to look closer.
    if (!(how & (CLSAN_CLASS | CLSAN_NEEDS | CLSAN_SETS))) return !is_done && (bounds.mode & CLSAN_FINDS_UNINIT);
    if (__builtin_expect(is_done, 1)) return 0;
  }
  return clsan_touch_as(context, access, how, bounds, address, size, lanes);
}

#if !CLSAN_LEAN
// Follows an access that is about to be performed.
CLSAN_INLINE bool clsan_track(clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                              uint size, ulong lanes, uint value_hash, bool is_outside) {
  const uint in_step = clsan_lanes_to_keep_in_step(context);
  context->met_unwritten = clsan_update_cells(context, site, how, bounds, address, size, lanes, value_hash, is_outside);
  if (CLSAN_FOLLOWS_EVENTS) clsan_check_copies(context, site, bounds, address);
  clsan_keep_in_step(context, in_step);
  return true;
}
#endif

// Bad accesses that are performed anyway have no cells.
CLSAN_INLINE bool clsan_is_outside(clsan_Bounds bounds, ulong address, ulong size) {
  const ulong limit = clsan_size(bounds);
  return address - bounds.base >= (limit >= size ? limit - size + 1 : 0);
}

// One side of an async copy, whose elements the group shares out.
CLSAN_INLINE void clsan_track_copy(const clsan_Context* context, uint site, uint how, clsan_Bounds bounds,
                                   ulong address, uint size, ulong count, ulong stride) {
  if (!(bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT))) return;
  const bool in_local = (bounds.mode & CLSAN_IN_LOCAL) != 0;
  const ulong to_copier = (ulong)(clsan_group_size(context->shape) - context->local_index) << clsan_id_shift(in_local);
  const ulong access = clsan_access(context, site, how, in_local) + to_copier;
  const uint items = get_local_size(0) * get_local_size(1) * get_local_size(2);
  for (ulong i = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
       i < count; i += items) {
    const ulong element = address + i * stride * size;
    if (!clsan_is_outside(bounds, element, size)) clsan_touch_as(context, access, how, bounds, element, size, ~0UL);
  }
}

// Adds a parameter's shadow arguments to its bounds.
CLSAN_INLINE clsan_Bounds clsan_shadowed(clsan_Bounds bounds, ulong2 place, global uint* bitmap) {
  bounds.origin = bounds.base - clsan_origin_of(place.x);
  bounds.mode = clsan_mode_of_place(place.x);
  bounds.cells = place.y;
  bounds.bitmap = bitmap;
  return bounds;
}

// A kernel's local variables have cells one after another, as far as they fit.
CLSAN_INLINE clsan_Bounds clsan_local_variable(const clsan_Context* context, clsan_Bounds bounds, uint offset) {
  const uint mode = clsan_mode_of_shape(context->shape) & ~(CLSAN_FINDS_DIVERGENCE | CLSAN_TRUSTS_WARPS);
  bounds.origin = bounds.base;
  bounds.mode = offset + bounds.readable <= context->covered ? mode : CLSAN_IN_LOCAL;
  bounds.mode |= CLSAN_IN_LOCAL;
  bounds.cells = CLSAN_GROUP_HEADER_WORDS + (offset >> (mode & CLSAN_GRAIN));
  return bounds;
}

// The traits of a kernel: whether its work-items share local memory or barriers, and how barriers.cl checks them.
// CLSAN_MAY_RELY_ON_LOCKSTEP is one too.
enum { CLSAN_SHARES = 1, CLSAN_VOTES = 2, CLSAN_COMPARES_BARRIER_HASHES = 4 };

// Fills in the context, and clears the cells of local memory.
CLSAN_INLINE void clsan_enter(clsan_Context* context, global ulong* pool, local ulong* cells, ulong2 layout,
                              uint traits) {
  const uint x = get_local_size(0), y = get_local_size(1), z = get_local_size(2);
  const ulong shape = clsan_side_of(layout.x, 0) ? layout.x : layout.x | clsan_pack_sides(x, y, z);
  context->pool = pool;
  context->cells = cells;
  context->shape = shape;
  context->covered = clsan_covered_of(layout.y);
  context->traits = traits;
  context->local_index =
      ((uint)get_local_id(2) * clsan_side_of(shape, 1) + (uint)get_local_id(1)) * clsan_side_of(shape, 0) +
      (uint)get_local_id(0);
  context->first =
      (((uint)get_group_id(2) * (uint)get_num_groups(1) + (uint)get_group_id(1)) * (uint)get_num_groups(0) +
       (uint)get_group_id(0)) *
      (uint)clsan_ids_in_group(clsan_group_size(shape));
  context->fenced_local = 1UL << (clsan_epoch_shift(shape, true) + CLSAN_PHASE_BITS);
  context->now_local = context->fenced_local | (ulong)context->local_index << clsan_id_shift(true);
  context->now_global = (ulong)(context->first + context->local_index) << clsan_id_shift(false);
#if CLSAN_SUB_GROUPS
  context->sub_group_size = get_max_sub_group_size();
#endif
  if (!(traits & CLSAN_SHARES)) return;
  CLSAN_ROLLED
  for (uint i = (get_local_id(2) * y + get_local_id(1)) * x + get_local_id(0); i < clsan_local_words_of(layout.y);
       i += x * y * z)
    cells[i] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  CLSAN_JOIN;
}
