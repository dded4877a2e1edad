// Where poison comes from, and where it ends. A load gets it from shadow memory, a store to local memory puts it back
// there, and a use is recorded as a fault of the load. poison.cl has all that lies between.
//
// Each of the three has a function that does the rare work. On a CPU that is always called, since a branch costs its
// compiler far more than the call costs its device. `starts`, `slots` and `unit` say which bytes belong to which slot,
// as SlotBytes in compiler/tool/analysis/slots.h describes. Local memory comes as a number, as for clsan_touch.

// With a branch around clsan_blame_origin, Intel's CPU runtime gave wrong results for a kernel with a private array.
#define CLSAN_CALLS_ALWAYS (CLSAN_FOLLOWS_FIRST || !CLSAN_FOR_GPU)

// A cell has no room for an origin, so the group header keeps the latest one that was stored in each object. The
// objects share three words.
CLSAN_INLINE uint clsan_word_of_origin(uint object) { return 5 + object % 3; }

// Correct kernels do the rare work too, and its loops must not part lanes that rely on each other.
CLSAN_INLINE uint clsan_lanes_to_keep_in_step(const clsan_Context* context) {
  return context->traits & CLSAN_MAY_RELY_ON_LOCKSTEP ? clsan_active_lanes() : 0;
}
CLSAN_INLINE void clsan_keep_in_step(const clsan_Context* context, uint lanes) {
  // Either all the lanes are here together, or none finds that they are.
  if ((context->traits & CLSAN_MAY_RELY_ON_LOCKSTEP) && __builtin_expect(clsan_active_lanes() != lanes, 0))
    clsan_wait_for_lanes(lanes);
}

CLSAN_LOOPS clsan_Poison clsan_find_unwritten(size_t local_address, ulong cells, volatile global uint* bitmap,
                                              uint mode, uint site, uint object, ulong offset, ulong starts, uint slots,
                                              uint unit) {
  if (!slots || !clsan_fits_origin(object)) return CLSAN_CLEAN;
  volatile local ulong* const local_cells = (local ulong*)local_address;
  const uint grain = mode & CLSAN_GRAIN;
  clsan_Poison poison = {clsan_pack_origin(site, object, offset), 0};
  ulong seen = 0;
  CLSAN_ROLLED
  for (; slots; offset += unit, starts >>= 1) {
    if (!(starts & 1)) continue;
    uint missing = 0;
    CLSAN_ROLLED
    for (ulong at = offset; at < offset + unit; at++) {
      const ulong cell = bitmap ? 0 : local_cells[cells + (at >> grain)];
      const uint written = bitmap ? bitmap[at / CLSAN_BYTES_IN_WORD] >> at % CLSAN_BYTES_IN_WORD
                                  : (uint)(cell >> CLSAN_WRITTEN_SHIFT) >> at % (1U << grain);
      missing += ~written & 1;
      seen |= written & 1 ? 0 : cell;
    }
    if (missing) CLSAN_SLOTS_OF(poison) |= slots & -slots;
    if (missing && missing < unit) CLSAN_ORIGIN_OF(poison) |= CLSAN_PARTIAL | CLSAN_MIXED;
    slots &= slots - 1;
  }
  const ulong stored = seen & CLSAN_SPOILT ? local_cells[clsan_word_of_origin(object)] : 0;
  if (stored) CLSAN_ORIGIN_OF(poison) = stored | (CLSAN_ORIGIN_OF(poison) & (CLSAN_PARTIAL | CLSAN_MIXED));
  return poison;
}

#if !CLSAN_LEAN
// The poison of what is about to be loaded. It has to follow that load's clsan_track.
CLSAN_INLINE clsan_Poison clsan_loaded(const clsan_Context* context, uint site, clsan_Bounds bounds, ulong address,
                                       ulong starts, uint slots, uint unit) {
  const uint in_step = clsan_lanes_to_keep_in_step(context);
  clsan_Poison poison = CLSAN_CLEAN;
  if (CLSAN_CALLS_ALWAYS || __builtin_expect(context->met_unwritten, 0))
    poison = clsan_find_unwritten((size_t)context->cells, bounds.cells, bounds.bitmap, bounds.mode, site,
                                  clsan_object_of(bounds.object), address - bounds.origin, starts,
                                  clsan_only_if(context->met_unwritten != 0, slots), unit);
  clsan_keep_in_step(context, in_step);
  return poison;
}
#endif

CLSAN_LOOPS void clsan_blame_origin(global ulong* log, global uint* flag, ulong launch, ulong shape, uint item,
                                    uint use, ulong origin, uint unwritten, uint slots) {
  if (!unwritten || !(clsan_mode_of_shape(shape) & CLSAN_FINDS_UNINIT)) return;
  const uint fault = unwritten != slots || (origin & CLSAN_PARTIAL) ? CLSAN_PARTLY_UNINIT : CLSAN_UNINIT;
  clsan_record(log, flag, launch, clsan_pack_site(clsan_site_of_origin(origin), fault), clsan_object_of_origin(origin),
               shape, clsan_pack_offset(clsan_offset_of(origin), use), item);
}

#if !CLSAN_LEAN
// These slots of a value have an effect.
CLSAN_INLINE void clsan_use(const clsan_Context* context, uint use, uint slots, clsan_Poison poison) {
  if (CLSAN_CALLS_ALWAYS || __builtin_expect(CLSAN_SLOTS_OF(poison) & slots, 0))
    clsan_blame_origin(context->log, context->flag, context->launch, context->shape,
                       context->first + context->local_index, use, CLSAN_ORIGIN_OF(poison),
                       CLSAN_SLOTS_OF(poison) & slots, slots);
}
#endif

CLSAN_LOOPS void clsan_spoil(global ulong* log, uint first, size_t local_address, ulong cells, uint mode, uint object,
                             ulong offset, ulong starts, uint slots, uint unit, ulong origin, uint unwritten) {
  if (!unwritten || !(mode & CLSAN_FINDS_UNINIT)) return;
  volatile local ulong* const local_cells = (local ulong*)local_address;
  const uint grain = mode & CLSAN_GRAIN;
  local_cells[clsan_word_of_origin(object)] = origin;
  CLSAN_ROLLED
  for (; slots; offset += unit, starts >>= 1) {
    if (!(starts & 1)) continue;
    CLSAN_ROLLED
    for (ulong at = offset; at < offset + unit && (unwritten & slots & -slots);) {
      volatile local ulong* const cell = local_cells + cells + (at >> grain);
      const ulong seen = *cell, spoilt = (seen & ~(1UL << (CLSAN_WRITTEN_SHIFT + at % (1U << grain)))) | CLSAN_SPOILT;
      at += seen == clsan_swap_local(clsan_locks(log), first, cell, seen, spoilt);
    }
    slots &= slots - 1;
  }
}

#if !CLSAN_LEAN
// A store to local memory leaves it as unwritten as the value is. This has to follow the store's clsan_track.
CLSAN_INLINE void clsan_store_in_local(const clsan_Context* context, clsan_Bounds bounds, ulong address, ulong starts,
                                       uint slots, uint unit, bool is_outside, clsan_Poison poison) {
  const uint unwritten = clsan_only_if(!is_outside & ((bounds.mode & CLSAN_IN_LOCAL) != 0), CLSAN_SLOTS_OF(poison));
  const uint in_step = clsan_lanes_to_keep_in_step(context);
  if (CLSAN_CALLS_ALWAYS || __builtin_expect(unwritten, 0))
    clsan_spoil(context->log, context->first, (size_t)context->cells, bounds.cells, bounds.mode,
                clsan_object_of(bounds.object), address - bounds.origin, starts, slots, unit, CLSAN_ORIGIN_OF(poison),
                unwritten);
  clsan_keep_in_step(context, in_step);
}
#endif

// Of all that a generic pointer can lead to, only a buffer has a mode without being local.
CLSAN_INLINE uint clsan_if_in_buffer(clsan_Bounds bounds, uint slots) {
  return clsan_only_if((bounds.mode != 0) & !(bounds.mode & CLSAN_IN_LOCAL), slots);
}
