// Finds the bounds of a pointer that was read from memory or made from a number, and so has no bounds variable.
//
// Such a pointer is looked up by its value: among the kernel's arguments and local variables, and then in the table of
// abi/allocations.h. One that is found nowhere is not checked. A twin has this code only if it defines CLSAN_RESOLVES.
#if CLSAN_RESOLVES

// The index of the allocation that a pointer belongs to, or 0.
CLSAN_LOOPS uint clsan_find_allocation(global const ulong* allocations, ulong address) {
  if (!allocations) return 0;
  global const clsan_Allocation* const table = (global const clsan_Allocation*)allocations;
  uint last = 0;  // Of those that begin at or before the address.
  for (uint left = (uint)allocations[0]; left > 0;) {
    const uint step = (left + 1) / 2;
    const bool is_before = table[last + step].from <= address;
    last += is_before ? step : 0;
    left = is_before ? left - step : step - 1;
  }
  return last != 0 && address < table[last].to ? last : 0;
}

// Bounds that may span several things, or all of memory.
CLSAN_INLINE clsan_Bounds clsan_vague(clsan_Bounds bounds, bool in_global, bool in_local) {
#if CLSAN_DEEP
  bounds.may_be_global = in_global;
  bounds.may_be_local = in_local;
#endif
  return bounds;
}

CLSAN_INLINE clsan_Bounds clsan_allocation(global const ulong* allocations, uint index) {
  global const clsan_Allocation* const found = (global const clsan_Allocation*)allocations + index;
#if CLSAN_LEAN
  clsan_Bounds bounds = clsan_bounds(found->base, found->readable | found->writable, found->object);
#else
  clsan_Bounds bounds = {found->base, found->readable, found->writable, found->object};
#endif
#if CLSAN_DEEP
  bounds.mode = found->mode;
  bounds.origin = found->base;
  bounds.cells = found->cells;
  bounds.bitmap = (global uint*)(size_t)found->bitmap;
#endif
  return bounds;
}

// Looks among the kernel's own memory, without an argument whose size is unknown. A pointer may be just past one thing
// and at the start of the next. The result has how many things there are, above the index of the one that ends last,
// above that of the one that starts first. The table comes as a number, since PoCL inlines every function that takes a
// pointer to local memory.
CLSAN_LOOPS ulong clsan_find(size_t table, uint begin, uint end, ulong address) {
  const CLSAN_TABLE clsan_Bounds* const known = (const CLSAN_TABLE clsan_Bounds*)table;
  ulong count = 0;
  uint first = 0, last = 0;
  for (uint i = begin; i < end; i++) {
    if (address - known[i].base > clsan_size(known[i]) || clsan_size(known[i]) >> (CLSAN_IMAGE_BITS - 1)) continue;
    if (count == 0 || known[i].base < known[first].base) first = i;
    if (count++ == 0 || clsan_end(known[i]) > clsan_end(known[last])) last = i;
  }
  return count << 32 | last << 16 | first;
}

CLSAN_INLINE ulong clsan_find_known(const clsan_Context* context, ulong address, bool in_global, bool in_local) {
  return clsan_find((size_t)context->known, in_global ? 0 : context->known_global,
                    in_local ? context->known_all : context->known_global, address);
}

// The bounds of whatever a pointer leads into. If it is between two things, both are allowed.
CLSAN_INLINE clsan_Bounds clsan_resolve(const clsan_Context* context, ulong address, bool in_global, bool in_local) {
  const ulong found = clsan_find_known(context, address, in_global, in_local);
  if (found >> 32 == 0) {
    const uint index = in_global ? clsan_find_allocation(context->allocations, address) : 0;
    if (index != 0) return clsan_allocation(context->allocations, index);
    return address == 0 && !in_local ? CLSAN_NULL : clsan_vague(CLSAN_UNKNOWN, in_global, in_local);
  }
  const clsan_Bounds first = context->known[found & 0xFFFF];
  if (found >> 32 == 1) return first;
  const ulong end = clsan_end(context->known[found >> 16 & 0xFFFF]);
  return clsan_vague(clsan_bounds(first.base, end - first.base, first.object), in_global, in_local);
}

#if CLSAN_DEEP
// Vague bounds have no cells. A write through them is looked up again, by its own address, so that what it writes does
// not go on counting as unwritten.
CLSAN_INLINE void clsan_track_vague_write(clsan_Context* context, uint site, clsan_Bounds vague, ulong address,
                                          ulong size) {
  if (!(vague.may_be_global | vague.may_be_local)) return;
  const ulong found = clsan_find_known(context, address, vague.may_be_global, vague.may_be_local);
  const clsan_Bounds bounds =
      found >> 32 ? context->known[found >> 16 & 0xFFFF] : clsan_resolve(context, address, vague.may_be_global, false);
  clsan_track(context, site, CLSAN_SETS, bounds, address, size, ~0UL, 0, clsan_is_outside(bounds, address, size));
}
#endif

#endif
