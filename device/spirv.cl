// The functions that a rewritten SPIR-V module imports. Each hands its work to the code that source twins use.
// abi/spirv.h says why their parameters look as they do.

typedef struct {
  ulong words[CLSAN_DEEP_BOUNDS_WORDS];
  clsan_Context context;
} clsan_State;

typedef char
    clsan_state_fits[sizeof(clsan_State) <= 8 * (CLSAN_DEEP ? CLSAN_DEEP_STATE_WORDS : CLSAN_STATE_WORDS) ? 1 : -1];
typedef char
    clsan_known_fits[sizeof(clsan_Bounds) <= 8 * (CLSAN_DEEP ? CLSAN_DEEP_KNOWN_WORDS : CLSAN_KNOWN_WORDS) ? 1 : -1];

#define CLSAN_EXPORT __attribute__((always_inline))
#define CLSAN_STATE \
 private            \
  ulong* state
#define CLSAN_CONTEXT (&((private clsan_State*)state)->context)

// CLSAN_WORDS declares the parameters that hold bounds, and CLSAN_BOUNDS puts them together.
#if CLSAN_DEEP
#define CLSAN_WORDS \
  ulong base, ulong readable, ulong writable, ulong object, ulong mode, ulong origin, ulong cells, ulong bitmap
#define CLSAN_BOUNDS clsan_from_words(base, readable, writable, object, mode, origin, cells, bitmap)
#else
#define CLSAN_WORDS ulong base, ulong readable, ulong writable, ulong object
#define CLSAN_BOUNDS clsan_from_words(base, readable, writable, object)
#endif

CLSAN_INLINE clsan_Bounds clsan_from_words(CLSAN_WORDS) {
  clsan_Bounds bounds = {base, readable, writable, (uint)object};
#if CLSAN_DEEP
  bounds.mode = (uint)mode;
  bounds.origin = origin;
  bounds.cells = cells;
  bounds.bitmap = (global uint*)bitmap;
#if CLSAN_RESOLVES
  bounds.may_be_global = mode >> 32 & 1;
  bounds.may_be_local = mode >> 33;
#endif
#endif
  return bounds;
}

CLSAN_INLINE void clsan_return(CLSAN_STATE, clsan_Bounds bounds) {
  state[CLSAN_WORD_BASE] = bounds.base;
  state[CLSAN_WORD_READABLE] = bounds.readable;
  state[CLSAN_WORD_WRITABLE] = bounds.writable;
  state[CLSAN_WORD_OBJECT] = bounds.object;
#if CLSAN_DEEP
  state[CLSAN_WORD_MODE] = bounds.mode;
  state[CLSAN_WORD_ORIGIN] = bounds.origin;
  state[CLSAN_WORD_CELLS] = bounds.cells;
  state[CLSAN_WORD_BITMAP] = (ulong)bounds.bitmap;
#if CLSAN_RESOLVES
  state[CLSAN_WORD_MODE] |= (ulong)bounds.may_be_global << 32 | (ulong)bounds.may_be_local << 33;
#endif
#endif
}

CLSAN_EXPORT void clsan_spirv_enter(CLSAN_STATE, ulong log, ulong flag, ulong clsan_launch) {
  const clsan_Context context = {(global ulong*)log, (global uint*)flag, clsan_launch};
  *CLSAN_CONTEXT = context;
  CLSAN_SEEM_TO_DIVERGE;
}

CLSAN_EXPORT void clsan_spirv_argument(CLSAN_STATE, ulong address, ulong index, ulong x, ulong y, ulong z, ulong w) {
  clsan_return(state, clsan_argument(address, (ulong4)(x, y, z, w), index));
}

CLSAN_EXPORT void clsan_spirv_keep_table(CLSAN_STATE, private ulong* table, ulong of_global, ulong of_all) {
  CLSAN_CONTEXT->known = (private clsan_Bounds*)table;
  CLSAN_CONTEXT->known_global = of_global;
  CLSAN_CONTEXT->known_all = of_all;
}

CLSAN_EXPORT void clsan_spirv_know(CLSAN_STATE, private ulong* table, ulong index, CLSAN_WORDS) {
  ((private clsan_Bounds*)table)[index] = CLSAN_BOUNDS;
}

#if CLSAN_RESOLVES
CLSAN_EXPORT void clsan_spirv_keep_allocations(CLSAN_STATE, ulong allocations) {
  CLSAN_CONTEXT->allocations = (global const ulong*)allocations;
}

CLSAN_EXPORT void clsan_spirv_resolve(CLSAN_STATE, ulong address, ulong in_global, ulong in_local) {
  clsan_return(state, clsan_look_up(CLSAN_CONTEXT, address, in_global, in_local, false));
}
#endif

CLSAN_EXPORT void clsan_spirv_keep(CLSAN_STATE, CLSAN_WORDS, ulong address) {
  clsan_keep_pointer(CLSAN_CONTEXT, CLSAN_BOUNDS, address, false, false);
}

CLSAN_EXPORT ulong clsan_spirv_check(CLSAN_STATE, ulong site, ulong use, CLSAN_WORDS, ulong address, ulong size,
                                     ulong alignment) {
  return clsan_check(CLSAN_CONTEXT, site, use, CLSAN_BOUNDS, address, size, alignment);
}

// For `count` elements in a row. The log takes accesses of one size at each site, so this checks the first element that
// does not fit, or else the first of all.
CLSAN_EXPORT ulong clsan_spirv_check_row(CLSAN_STATE, ulong site, ulong use, CLSAN_WORDS, ulong address, ulong size,
                                         ulong count) {
  const ulong offset = address - base, limit = clsan_size(CLSAN_BOUNDS);
  const ulong fitting = offset <= limit ? (limit - offset) / size : 0;
  return count == 0 ||
         clsan_check(CLSAN_CONTEXT, site, use, CLSAN_BOUNDS, address + (fitting < count ? fitting * size : 0), size, 1);
}

CLSAN_EXPORT ulong clsan_spirv_check_copy(CLSAN_STATE, ulong site, ulong use, CLSAN_WORDS, ulong address, ulong size,
                                          ulong count, ulong stride) {
  return clsan_check_copy(CLSAN_CONTEXT, site, use, CLSAN_BOUNDS, address, size, count, stride);
}

#if CLSAN_MOVES_BLOCKS
CLSAN_EXPORT ulong clsan_spirv_elements_in_block(CLSAN_STATE, ulong lanes) {
  return (lanes - 1) * get_max_sub_group_size() + get_sub_group_size();
}
#endif

CLSAN_EXPORT ulong clsan_spirv_has_run_away(CLSAN_STATE) { return clsan_has_run_away(CLSAN_CONTEXT); }

CLSAN_EXPORT void clsan_spirv_join(CLSAN_STATE) { CLSAN_JOIN; }

#if CLSAN_DEEP
CLSAN_EXPORT void clsan_spirv_enter_deep(CLSAN_STATE, ulong pool, ulong cells, ulong x, ulong y, ulong shares,
                                         ulong may_rely_on_lockstep) {
  clsan_enter(CLSAN_CONTEXT, (global ulong*)pool, (local ulong*)cells, (ulong2)(x, y),
              (shares ? CLSAN_SHARES : 0) | (may_rely_on_lockstep ? CLSAN_MAY_RELY_ON_LOCKSTEP : 0));
}

CLSAN_EXPORT void clsan_spirv_leave(CLSAN_STATE) { clsan_leave(CLSAN_CONTEXT); }

CLSAN_EXPORT void clsan_spirv_shadowed(CLSAN_STATE, CLSAN_WORDS, ulong x, ulong y, ulong its_bitmap, ulong ignored) {
  clsan_return(state, clsan_shadowed(CLSAN_BOUNDS, (ulong2)(x & ~ignored, y), (global uint*)its_bitmap));
}

CLSAN_EXPORT void clsan_spirv_local_variable(CLSAN_STATE, CLSAN_WORDS, ulong offset, ulong ignored) {
  clsan_Bounds bounds = clsan_local_variable(CLSAN_CONTEXT, CLSAN_BOUNDS, offset);
  bounds.mode &= ~ignored;
  clsan_return(state, bounds);
}

CLSAN_LOOPS uint clsan_find_base(const private clsan_Bounds* known, uint index, uint end, ulong base) {
  while (index < end && known[index].base != base) index++;
  return index;
}

// Several kernels may call a function that uses a local variable, and each has its cells in another place.
CLSAN_EXPORT void clsan_spirv_recall_local_variable(CLSAN_STATE, CLSAN_WORDS) {
  const private clsan_Context* const context = CLSAN_CONTEXT;
  const uint index = clsan_find_base(context->known, context->known_global, context->known_all, base);
  clsan_return(state, index < context->known_all ? context->known[index] : CLSAN_BOUNDS);
}

// `bits` is the stored value, or something that equal values share. It counts only if `has_bits` is set.
CLSAN_EXPORT void clsan_spirv_track(CLSAN_STATE, ulong site, ulong how, CLSAN_WORDS, ulong address, ulong size,
                                    ulong bits, ulong has_bits) {
  clsan_track(CLSAN_CONTEXT, site, how, CLSAN_BOUNDS, address, size, ~0UL, has_bits ? bits % 251 + 1 : 0,
              clsan_is_outside(CLSAN_BOUNDS, address, size));
}

CLSAN_EXPORT void clsan_spirv_track_copy(CLSAN_STATE, ulong site, ulong how, CLSAN_WORDS, ulong address, ulong size,
                                         ulong count, ulong stride) {
  clsan_track_copy(CLSAN_CONTEXT, site, how, CLSAN_BOUNDS, address, size, count, stride);
}

#if CLSAN_MOVES_BLOCKS
CLSAN_EXPORT ulong clsan_spirv_place_in_block(CLSAN_STATE, ulong lane) {
  return lane * get_max_sub_group_size() + get_sub_group_local_id();
}
#endif

// Scopes and memory semantics have SPIR-V's numbers.
CLSAN_EXPORT void clsan_spirv_arrive(CLSAN_STATE, ulong site, ulong scope, ulong semantics) {
  const uint fences = (semantics & 0x100 ? CLK_LOCAL_MEM_FENCE : 0) | (semantics & 0x200 ? CLK_GLOBAL_MEM_FENCE : 0);
  if (scope == 3) {
    if (CLSAN_SUB_GROUPS) clsan_arrive_in_sub_group(CLSAN_CONTEXT, fences);
  } else {
    clsan_arrive(CLSAN_CONTEXT, site, fences);
  }
}

CLSAN_EXPORT void clsan_spirv_await_copies(CLSAN_STATE, ulong site) { clsan_await_copies(CLSAN_CONTEXT, site, 0); }

// Here a value's poison is just its origin, or 0. It has one only if all of it is unwritten. The origin is mixed once
// something has been computed from it.
CLSAN_EXPORT ulong clsan_spirv_loaded(CLSAN_STATE, ulong site, CLSAN_WORDS, ulong address, ulong size) {
  const clsan_Poison poison = clsan_loaded(CLSAN_CONTEXT, site, CLSAN_BOUNDS, address, 1, 1, size);
  return clsan_either((CLSAN_SLOTS_OF(poison) != 0) & !(CLSAN_ORIGIN_OF(poison) & CLSAN_PARTIAL),
                      CLSAN_ORIGIN_OF(poison), 0);
}

CLSAN_EXPORT ulong clsan_spirv_computed(CLSAN_STATE, ulong first, ulong second) {
  const ulong origin = clsan_either(first != 0, first, second);
  return clsan_either(origin != 0, origin | CLSAN_MIXED, 0);
}

CLSAN_EXPORT void clsan_spirv_use(CLSAN_STATE, ulong use, ulong poison) {
  clsan_use(CLSAN_CONTEXT, use, 1, clsan_poison(poison, poison != 0));
}

// This has to follow the store's clsan_spirv_track. A mere copy to a buffer is no use.
CLSAN_EXPORT void clsan_spirv_stored(CLSAN_STATE, ulong site, CLSAN_WORDS, ulong address, ulong size, ulong poison) {
  clsan_store_in_local(CLSAN_CONTEXT, CLSAN_BOUNDS, address, 1, 1, size, clsan_is_outside(CLSAN_BOUNDS, address, size),
                       clsan_poison(poison, poison != 0));
  clsan_use(CLSAN_CONTEXT, clsan_pack_use(site, CLSAN_AS_RESULT), 1,
            clsan_poison(poison, clsan_if_in_buffer(CLSAN_BOUNDS, (poison & CLSAN_MIXED) != 0)));
}
#endif
