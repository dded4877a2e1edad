// The commonest changes to shadow memory, in a few instructions that a GPU's twin has in line. Each leaves a cell as
// clsan_step would, or else returns false. clsan_touch then does the whole access again, which finds nothing new in the
// granules that were done here.

#define CLSAN_HAS_SHORTCUTS (CLSAN_FOR_GPU && CLSAN_HAS_WIDE_ATOMICS && !CLSAN_SUB_GROUPS)

CLSAN_INLINE bool clsan_is_aligned_access(uint how) { return how & (CLSAN_ALIGNED_IN_GROUP | CLSAN_ALIGNED_IN_BUFFER); }

// A cell that differs from an access in none of these bits records only the same work-item, at the same bytes.
CLSAN_INLINE ulong clsan_owner_bits(const clsan_Context* context, bool in_local) {
  const ulong id = (1UL << clsan_epoch_shift(context->shape, in_local)) - (1UL << clsan_id_shift(in_local));
  return id | CLSAN_BYTES | CLSAN_MANY_GROUPS | CLSAN_MANY_SUB_GROUPS | CLSAN_MANY_ITEMS;
}

// Whether a read or an atomic adds nothing to what the work-item itself has done to the cell since the last barrier.
CLSAN_INLINE bool clsan_repeats_own(ulong seen, ulong mine, bool in_local) {
  const ulong same = ~0UL << clsan_id_shift(in_local) | CLSAN_BYTES | CLSAN_MANY_GROUPS | CLSAN_MANY_SUB_GROUPS |
                     CLSAN_MANY_ITEMS | (mine & CLSAN_HISTORY);
  return !((seen ^ mine) & same);
}

// A work-item that writes two values in an epoch cannot be said to agree with another.
CLSAN_INLINE ulong clsan_after_own(ulong seen, ulong mine, ulong fenced) {
  const bool had_other_value =
      (seen >= fenced) & ((seen & CLSAN_IN_PHASE) == CLSAN_IN_PHASE) & (((seen ^ mine) & CLSAN_VALUE_HASH) != 0);
  return had_other_value ? mine & ~(ulong)CLSAN_VALUE_HASH : mine;
}

// If an access to other bytes gets there first, this one counts as forgotten by it.
CLSAN_INLINE bool clsan_replace_in_pool(const clsan_Context* context, ulong cell, ulong seen, ulong mine) {
  const ulong found = clsan_swap(clsan_locks(context->log), context->pool + cell, seen, mine);
  return (found == seen) | !(found & mine & CLSAN_BYTES);
}

CLSAN_INLINE bool clsan_write_in_pool(const clsan_Context* context, ulong cell, ulong mine) {
  const ulong seen = clsan_swap(clsan_locks(context->log), context->pool + cell, 0UL, mine);
  if (seen == 0) return true;
  const bool is_own = !((seen ^ mine) & clsan_owner_bits(context, false));
  return (is_own | !(seen & mine & CLSAN_BYTES)) &&
         clsan_replace_in_pool(context, cell, seen,
                               is_own ? clsan_after_own(seen, mine, context->fenced_global) : mine);
}

// For a read or an atomic. It looks before it swaps, since many work-items may share the cell.
CLSAN_INLINE bool clsan_share_in_pool(const clsan_Context* context, ulong cell, ulong mine) {
  const ulong seen = ((volatile global ulong*)context->pool)[cell];
  if (!(seen & mine & CLSAN_BYTES)) return clsan_replace_in_pool(context, cell, seen, mine);
  return (((seen ^ mine) & (CLSAN_BYTES | CLSAN_MANY_GROUPS | CLSAN_IN_LAUNCH)) == CLSAN_MANY_GROUPS) |
         clsan_repeats_own(seen, mine, false);
}

// `bytes` are those that the access uses of the granule at `at`.
CLSAN_INLINE bool clsan_shortcut_in_buffer(const clsan_Context* context, clsan_Bounds bounds, ulong access, uint how,
                                           ulong at, uint grain, uint bytes) {
  // The word may be stale, but no bit of it is cleared during a launch.
  global uint* const word = bounds.bitmap + at / CLSAN_BYTES_IN_WORD;
  const uint bits = bytes << (at >> grain << grain) % CLSAN_BYTES_IN_WORD, missing = bounds.bitmap ? bits & ~*word : 0;
  if ((how & CLSAN_CLASS) && (bounds.mode & CLSAN_FINDS_RACES)) {
    const ulong cell = bounds.cells + (at >> grain), mine = access | bytes << CLSAN_BYTES_SHIFT;
    if (!((how & CLSAN_CLASS) == CLSAN_PLAIN_WRITE ? clsan_write_in_pool(context, cell, mine)
                                                   : clsan_share_in_pool(context, cell, mine)))
      return false;
  }
  const bool only_sets = (how & (CLSAN_NEEDS | CLSAN_SETS)) == CLSAN_SETS;
  if (missing && only_sets) atomic_or(word, bits);
  return !missing | only_sets;
}

// Whether many in the group have used these bytes in the same way since the last barrier, and all of `whole` is
// written.
CLSAN_INLINE bool clsan_joins_many(ulong seen, ulong mine, ulong whole) {
  const ulong state = ~0UL << clsan_epoch_shift(0, true) | CLSAN_IN_EPOCH | CLSAN_MANY_SUB_GROUPS | CLSAN_BYTES | whole;
  return ((seen ^ (mine | whole)) & state) == CLSAN_MANY_SUB_GROUPS;
}

// A busy kernel's twin takes a plain store, since many lanes would queue for one atomic. That can hide a write that
// comes at the same instant, so a kernel's first launches take the atomic.
CLSAN_INLINE void clsan_put_in_tile(const clsan_Context* context, volatile local ulong* place, ulong seen, ulong word) {
  if (CLSAN_INLINES_SHORTCUTS)
    *place = word;
  else
    clsan_swap_in_group(context, place, seen, word);
}

// Of the lanes that read a word of a tile at once, one wins. A near neighbour at the same site then leaves, in place of
// the value hash, the bits in which its id differs.
// There are no branches, as lanes that diverge here are slow to meet again.
CLSAN_INLINE bool clsan_read_tile(const clsan_Context* context, volatile local ulong* place, ulong mine, ulong whole) {
  const ulong before = *place;
  const bool is_free = (before < context->fenced_local) | !(before & mine & CLSAN_BYTES);
  const bool is_written = (before & whole) == whole;
  if (is_free & is_written) clsan_put_in_tile(context, place, before, mine | whole);
  const ulong word = *place, differences = word ^ (mine | whole), near = 0xFFUL << clsan_id_shift(true);
  const bool is_near = (differences & ~near) == 0;
  const ulong lanes = clsan_lane_bits(context->shape);
  if (is_near & ((differences & ~lanes) != 0))
    clsan_put_in_tile(context, place, word,
                      word | CLSAN_MANY_SUB_GROUPS | differences >> (clsan_id_shift(true) - CLSAN_HASH_SHIFT));
  const bool is_forgotten = is_free & !(word & mine & CLSAN_BYTES);
  return is_near | clsan_joins_many(word, mine, whole) |
         (is_written & (is_forgotten | clsan_repeats_own(word & ~lanes, mine & ~lanes, true)));
}

CLSAN_INLINE bool clsan_write_tile(const clsan_Context* context, volatile local ulong* place, ulong mine, uint how,
                                   ulong written) {
  const ulong seen = *place;
  const bool is_own = !((seen ^ mine) & clsan_owner_bits(context, true) & ~clsan_lane_bits(context->shape));
  const bool is_free = (seen < context->fenced_local) | !(seen & mine & CLSAN_BYTES);
  const bool only_sets = (how & (CLSAN_NEEDS | CLSAN_SETS)) == CLSAN_SETS;
  const ulong all = (seen & CLSAN_WRITTEN) | written;
  const ulong word = (is_free ? mine : clsan_after_own(seen, mine, context->fenced_local)) | all |
                     (all == CLSAN_WRITTEN ? 0 : seen & CLSAN_SPOILT);
  return ((is_own | is_free) & (only_sets | ((seen & written) == written))) &&
         clsan_swap_in_group(context, place, seen, word) == seen;
}

CLSAN_INLINE bool clsan_shortcut_in_group(const clsan_Context* context, clsan_Bounds bounds, ulong access, uint how,
                                          uint at, uint grain, uint bytes) {
  local ulong* const place = context->cells + ((uint)bounds.cells + (at >> grain));
  const ulong mine = access | bytes << CLSAN_BYTES_SHIFT, written = bytes << CLSAN_WRITTEN_SHIFT;
  const ulong whole = ((1U << (1U << grain)) - 1) << CLSAN_WRITTEN_SHIFT;
  if ((how & CLSAN_CLASS) == 0) return (*place & written) == written;
  if (!(bounds.mode & CLSAN_FINDS_RACES)) return false;
  if ((how & CLSAN_CLASS) == CLSAN_PLAIN_READ) return clsan_read_tile(context, place, mine, whole);
  if ((how & CLSAN_CLASS) == CLSAN_PLAIN_WRITE) return clsan_write_tile(context, place, mine, how, written);
  return clsan_joins_many(*(volatile local ulong*)place, mine, whole);
}

// Whether an access has been followed, and has met neither a race nor unwritten bytes.
CLSAN_INLINE bool clsan_take_shortcut(const clsan_Context* context, clsan_Bounds bounds, ulong access, uint how,
                                      ulong offset, uint size) {
  const bool in_group = !CLSAN_HAS_ONLY_BUFFERS && (how & CLSAN_ALIGNED_IN_GROUP);
  const uint grain =
      (in_group ? CLSAN_FINE_IN_GROUP : CLSAN_FINE_IN_BUFFERS) ? bounds.mode & CLSAN_GRAIN : CLSAN_WORD_GRAIN;
  const uint width = size < 1U << grain ? size : 1U << grain;
  // A pointer may be aligned with its object and yet not with its cells.
  if (offset & (width - 1)) return false;
  const uint bytes = ((1U << width) - 1) << (offset & ((1U << grain) - 1));
  bool is_done = true;
  CLSAN_ROLLED
  for (uint part = 0; part < size; part += 1U << grain) {
    is_done &= in_group ? clsan_shortcut_in_group(context, bounds, access, how, offset + part, grain, bytes)
                        : clsan_shortcut_in_buffer(context, bounds, access, how, offset + part, grain, bytes);
  }
  return is_done;
}
