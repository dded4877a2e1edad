// The deep checks of a lean twin, for a kernel whose work-items share neither barriers nor local memory. As in lean.cl
// there is no call and no retry: a work-item notes one race and one use of an unwritten value, and records them when
// the kernel ends. abi/shadow.h describes the lean cell.

// What the work-item adds to a cell beside its class. No code has all the bits of another, so the OR of the codes of
// some work-items equals one of them only if there is no other. It is a Berger code.
CLSAN_INLINE uint clsan_code_of(uint id) {
  const uint kept = id & ((1U << CLSAN_LEAN_ID_BITS) - 1);
  return ((CLSAN_LEAN_ID_BITS - popcount(kept)) << CLSAN_LEAN_ID_BITS | kept) << CLSAN_LEAN_ID_SHIFT;
}

CLSAN_INLINE void clsan_enter_lean(clsan_Context* context) {
  context->code = clsan_code_of(context->first + context->local_index);
}

// A bit beyond those of any mode. clsan_if_in_buffer knows a buffer by a mode that is not 0, which its grain may be.
enum { CLSAN_HAS_GRAIN = 128 };

// The driver's compiler must know the grain, or each access would be a loop. Cells and bits then count from the
// pointer itself, which the layer sees to be at the start of a word of the bitmap.
CLSAN_INLINE clsan_Bounds clsan_with_grain(clsan_Bounds bounds, uint grain) {
  const ulong origin = bounds.base - bounds.origin;
  bounds.mode = (bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT)) | CLSAN_HAS_GRAIN | grain;
  bounds.origin = bounds.base;
  bounds.cells += origin >> grain;
  bounds.bitmap += origin / CLSAN_BYTES_IN_WORD;
  return bounds;
}

// It keeps the first, since a later one may only have met a race that others made.
CLSAN_INLINE void clsan_note_race(clsan_Context* context, uint site, uint use, clsan_Bounds bounds, ulong at,
                                  uint seen) {
  const bool conflicts = use == CLSAN_PLAIN_WRITE ? seen != 0 : (seen & CLSAN_CLASS & ~use) != 0;
  const bool is_noted = conflicts & ((seen ^ context->code) > CLSAN_CLASS) & (context->noted_cell == 0);
  const uint word = clsan_pack_object(clsan_object_of(bounds.object), site << 1 | (use == CLSAN_PLAIN_WRITE));
  context->noted_cell = is_noted ? seen : context->noted_cell;
  context->noted_race = is_noted ? word : context->noted_race;
  context->noted_race_at = is_noted ? at : context->noted_race_at;
}

// A use word of 0 says that the read itself is the use.
CLSAN_INLINE void clsan_use(clsan_Context* context, uint use, uint slots, clsan_Poison poison) {
  const uint unwritten = poison.slots & slots;
  const uint word = (use + 1) << 1 | (unwritten != slots);
  context->noted_use = unwritten ? word : context->noted_use;
  context->noted_poison = unwritten ? poison.origin : context->noted_poison;
}

// Which of the `width` bytes from `at` are unwritten, as far as they lie in one word of the bitmap.
CLSAN_INLINE uint clsan_unwritten_at(clsan_Bounds bounds, ulong at, uint width, bool is_followed) {
  const uint word = is_followed ? bounds.bitmap[at / CLSAN_BYTES_IN_WORD] : ~0U;
  return ~word >> at % CLSAN_BYTES_IN_WORD & ((1U << width) - 1);
}

// This is evaluated for a bad access too, and then does nothing.
CLSAN_INLINE bool clsan_track(clsan_Context* context, uint site, uint how, clsan_Bounds bounds, ulong address,
                              uint size, ulong lanes, uint value_hash, bool is_outside) {
  const ulong offset = address - bounds.origin;
  const uint grain = bounds.mode & CLSAN_GRAIN, width = 1U << grain, use = how & CLSAN_CLASS;
  const bool has_cells = context->is_allowed & ((bounds.mode & CLSAN_FINDS_RACES) != 0);
  context->has_bits = context->is_allowed & ((bounds.mode & CLSAN_FINDS_UNINIT) != 0);
  bool lacks_some = false, has_some = false;
  for (uint part = 0; part < size; part += width) {
    if (lanes != ~0UL && !(lanes >> (part >> (how >> CLSAN_UNIT_SHIFT)) & 1)) continue;
    const ulong at = offset + part;
    if (use) {
      global uint* const cell = (global uint*)context->pool + bounds.cells + (at >> grain);
      const uint seen = has_cells ? atomic_or(cell, context->code | use) : 0;
      clsan_note_race(context, site, use, bounds, offset, seen);
    }
    if (!(how & (CLSAN_NEEDS | CLSAN_SETS))) continue;
    const uint missing = clsan_unwritten_at(bounds, at, width, context->has_bits);
    if ((how & CLSAN_SETS) && missing)
      atomic_or(bounds.bitmap + at / CLSAN_BYTES_IN_WORD, missing << at % CLSAN_BYTES_IN_WORD);
    lacks_some |= missing != 0;
    has_some |= missing != (1U << width) - 1;
  }
  if (how & CLSAN_NEEDS) {
    const ulong origin = clsan_pack_origin(site, clsan_object_of(bounds.object), offset);
    clsan_use(context, 0, 1, clsan_poison(origin | (has_some ? CLSAN_PARTIAL : 0), lacks_some));
  }
  return true;
}

// As in uninit.cl.
CLSAN_INLINE clsan_Poison clsan_loaded(const clsan_Context* context, uint site, clsan_Bounds bounds, ulong address,
                                       ulong starts, uint slots, uint unit) {
  ulong at = address - bounds.origin;
  clsan_Poison poison = {clsan_pack_origin(site, clsan_object_of(bounds.object), at), 0};
#pragma unroll
  for (; slots; at += unit, starts >>= 1) {
    if (!(starts & 1)) continue;
    const uint missing = clsan_unwritten_at(bounds, at, unit, context->has_bits);
    poison.slots |= clsan_only_if(missing != 0, slots & -slots);
    poison.origin |= clsan_only_if((missing != 0) & (missing != (1U << unit) - 1), CLSAN_PARTIAL | CLSAN_MIXED);
    slots &= slots - 1;
  }
  return poison;
}

// Only the access that brought the race into a cell is recorded.
CLSAN_INLINE void clsan_record_noted_race(const clsan_Context* context, uint item) {
  const uint others = context->noted_cell & ~(uint)CLSAN_CLASS, race = clsan_detail_of(context->noted_race);
  const bool was_written = (context->noted_cell & CLSAN_CLASS) == CLSAN_PLAIN_WRITE;
  if (others == 0 || (was_written && others != clsan_code_of(others >> CLSAN_LEAN_ID_SHIFT))) return;
  clsan_record(context->log, context->flag, context->launch,
               clsan_pack_site(race >> 1, was_written && (race & 1) ? CLSAN_NOTED_WRITES : CLSAN_NOTED_RACE),
               clsan_object_of(context->noted_race), context->shape, clsan_pack_offset(context->noted_race_at, 0),
               item);
}

CLSAN_INLINE void clsan_record_noted_deep(const clsan_Context* context) {
  if (__builtin_expect((context->noted_cell | context->noted_use) == 0, 1)) return;
  const uint item = context->first + context->local_index;
  clsan_record_noted_race(context, item);
  clsan_blame_origin(context->log, context->flag, context->launch, context->shape, item, (context->noted_use >> 1) - 1,
                     context->noted_poison, context->noted_use != 0, context->noted_use & 1 ? 3 : 1);
  context->flag[CLSAN_LEAN_TAG] = (uint)clsan_without_serial(context->launch);
}
