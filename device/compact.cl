// The checks of a compact twin, which is the first deep twin of a program on a GPU. A launch waits for its build, and
// a driver's compiler takes its time over each call and each argument. So one call makes all the checks of an access,
// and finds what they have in common in memory. abi/compact.h has the word that describes the access.
//
// The functions that are called know only offsets. They rebuild a context and bounds, and use those of other twins.

CLSAN_INLINE void clsan_begin_calls(clsan_Context* context, private clsan_Common* common) {
  context->common = common;
  common->log = context->log;
  common->flag = context->flag;
  common->launch = context->launch;
  common->pool = context->pool;
  common->cells = context->cells;
  common->shape = context->shape;
  common->traits = context->traits;
  common->first = context->first;
  common->local_index = context->local_index;
  common->sub_group_size = context->sub_group_size;
  clsan_share_epochs(context);
}

CLSAN_INLINE clsan_Context clsan_context_from(private const clsan_Common* common) {
  const clsan_Context context = {common->log,
                                 common->flag,
                                 common->launch,
                                 .pool = common->pool,
                                 .cells = common->cells,
                                 .now_local = common->now_local,
                                 .now_global = common->now_global,
                                 .fenced_local = common->fenced_local,
                                 .fenced_global = common->fenced_global,
                                 .shape = common->shape,
                                 .traits = common->traits,
                                 .first = common->first,
                                 .local_index = common->local_index,
                                 .sub_group_size = common->sub_group_size};
  return context;
}

// The index of the first cell, which may be negative, goes above the mode.
CLSAN_INLINE ulong clsan_cells_and_mode(clsan_Bounds bounds) {
  return bounds.cells << CLSAN_ORIGIN_SHIFT | bounds.mode;
}

// Addresses then count from the origin of the cells.
CLSAN_INLINE clsan_Bounds clsan_shadow_from(ulong cells_and_mode, uint object, global uint* bitmap) {
  const clsan_Bounds bounds = {.object = object,
                               .mode = clsan_mode_of_place(cells_and_mode),
                               .cells = (long)cells_and_mode >> CLSAN_ORIGIN_SHIFT,
                               .bitmap = bitmap};
  return bounds;
}

CLSAN_INLINE bool clsan_is_good(ulong access, ulong offset, ulong limit) {
  return clsan_fits(limit, offset, clsan_size_of_guard(access)) &&
         !(access & (CLSAN_GUARD_MISALIGNED | CLSAN_GUARD_FORBIDDEN));
}

// The next two return the poison of a load, with this above its slots if the access is to be performed.
#define CLSAN_PERFORMS (1UL << CLSAN_SLOTS)

CLSAN_LOOPS clsan_Poison clsan_guard_in_full(private const clsan_Common* common, ulong access, ulong offset,
                                             ulong limit, ulong at, ulong cells_and_mode, uint object,
                                             global uint* bitmap) {
  clsan_Context context = clsan_context_from(common);
  const clsan_Bounds bounds = clsan_shadow_from(cells_and_mode, object, bitmap);
  const uint site = clsan_site_of_guard(access), how = clsan_how_of_guard(access);
  const uint size = clsan_size_of_guard(access), lanes = clsan_lanes_of_guard(access);
  const uint fault = access & CLSAN_GUARD_MISALIGNED ? CLSAN_MISALIGNED : CLSAN_FORBIDDEN;
  if (!clsan_is_good(access, offset, limit) &&
      !clsan_fault(context.log, context.flag, context.launch, clsan_pack_site(site, fault), object, limit, offset, size,
                   CLSAN_ITEM_TO_PASS))
    return CLSAN_CLEAN;
  const uint unwritten =
      clsan_update_cells(&context, site, how, bounds, at, size, access & CLSAN_GUARD_SKIPS ? lanes : ~0UL,
                         access >> CLSAN_GUARD_HASH_SHIFT, !clsan_fits(limit, offset, size));
  clsan_Poison poison = CLSAN_CLEAN;
  if (unwritten && (access & CLSAN_GUARD_LOADS))
    poison = clsan_find_unwritten((size_t)context.cells, bounds.cells, bitmap, bounds.mode, site,
                                  clsan_object_of(object), at, lanes, lanes, 1U << (how >> CLSAN_UNIT_SHIFT));
  CLSAN_SLOTS_OF(poison) |= CLSAN_PERFORMS;
  return poison;
}

// Most accesses end here. Almost nothing is needed after its calls, so it has few registers to save.
CLSAN_LOOPS clsan_Poison clsan_guard_by_call(private const clsan_Common* common, ulong access, ulong offset,
                                             ulong limit, ulong at, ulong cells_and_mode, uint object,
                                             global uint* bitmap) {
  const clsan_Context context = clsan_context_from(common);
  const clsan_Bounds bounds = clsan_shadow_from(cells_and_mode, object, bitmap);
  const uint how = clsan_how_of_guard(access), in_step = clsan_lanes_to_keep_in_step(&context);
  bool is_done = clsan_is_good(access, offset, limit);
  if (is_done && (bounds.mode & (CLSAN_FINDS_RACES | CLSAN_FINDS_UNINIT))) {
    const ulong mine = clsan_access(&context, clsan_site_of_guard(access), how, how & CLSAN_ALIGNED_IN_GROUP) |
                       access >> CLSAN_GUARD_HASH_SHIFT << CLSAN_HASH_SHIFT;
    is_done = CLSAN_HAS_SHORTCUTS && clsan_is_aligned_access(how) &&
              clsan_take_shortcut(&context, bounds, mine, how, at, clsan_size_of_guard(access));
  }
  clsan_Poison result = {0, CLSAN_PERFORMS};
  if (!is_done) result = clsan_guard_in_full(common, access, offset, limit, at, cells_and_mode, object, bitmap);
  clsan_keep_in_step(&context, in_step);
  return result;
}

// In place of clsan_check, clsan_track and clsan_loaded. It leaves a load's poison in the context.
CLSAN_INLINE bool clsan_guard(clsan_Context* context, ulong access, uint use, clsan_Bounds bounds, ulong address,
                              ulong alignment, ulong value_hash) {
  const uint site = clsan_site_of_guard(access);
  const ulong offset = address - bounds.base;
  if (use & CLSAN_WRITE) clsan_track_vague_write(context, site, bounds, address, clsan_size_of_guard(access));
  context->faults += offset >= clsan_size(bounds);
  access |= value_hash << CLSAN_GUARD_HASH_SHIFT | (clsan_usable_size(bounds, use) ? 0 : CLSAN_GUARD_FORBIDDEN) |
            (clsan_is_aligned(address, offset, alignment) ? 0 : CLSAN_GUARD_MISALIGNED);
  const clsan_Poison result =
      clsan_guard_by_call(context->common, access, offset, clsan_size(bounds), address - bounds.origin,
                          clsan_cells_and_mode(bounds), bounds.object, bounds.bitmap);
  context->loaded = clsan_poison(CLSAN_ORIGIN_OF(result), CLSAN_SLOTS_OF(result));
  const bool performs = CLSAN_SLOTS_OF(result) >= CLSAN_PERFORMS;
  if (CLSAN_FOLLOWS_EVENTS && performs) clsan_check_copies(context, site, bounds, address);
  return performs;
}

CLSAN_LOOPS void clsan_use_by_call(private const clsan_Common* common, uint use, uint slots, ulong origin,
                                   uint unwritten) {
  const clsan_Context context = clsan_context_from(common);
  clsan_use(&context, use, slots, clsan_poison(origin, unwritten));
}

CLSAN_INLINE void clsan_compact_use(const clsan_Context* context, uint use, uint slots, clsan_Poison poison) {
  if (CLSAN_CALLS_ALWAYS || __builtin_expect(CLSAN_SLOTS_OF(poison) & slots, 0))
    clsan_use_by_call(context->common, use, slots, CLSAN_ORIGIN_OF(poison), CLSAN_SLOTS_OF(poison));
}
#define clsan_use clsan_compact_use

CLSAN_LOOPS void clsan_store_by_call(private const clsan_Common* common, ulong cells_and_mode, uint object, uint at,
                                     ulong starts, uint slots, uint unit, ulong origin, uint unwritten) {
  const clsan_Context context = clsan_context_from(common);
  clsan_store_in_local(&context, clsan_shadow_from(cells_and_mode, object, 0), at, starts, slots, unit, false,
                       clsan_poison(origin, unwritten));
}

CLSAN_INLINE void clsan_compact_store_in_local(const clsan_Context* context, clsan_Bounds bounds, ulong address,
                                               ulong starts, uint slots, uint unit, bool is_outside,
                                               clsan_Poison poison) {
  clsan_store_by_call(context->common, clsan_cells_and_mode(bounds), bounds.object, address - bounds.origin, starts,
                      slots, unit, CLSAN_ORIGIN_OF(poison), clsan_only_if(!is_outside, CLSAN_SLOTS_OF(poison)));
}
#define clsan_store_in_local clsan_compact_store_in_local
