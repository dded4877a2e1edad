// Finds the bounds of a pointer that was read from memory or made from a number, and so has no bounds variable.
//
// Such a pointer is looked up by its value: among the kernel's arguments and local variables, and then in the table of
// abi/allocations.h. That is clsan_resolve. A private variable is in neither, so a work-item notes each one that
// *escapes*, which is when a pointer to it goes into memory. That is clsan_keep_pointer, and clsan_look_up looks in all
// three places. A pointer that is found nowhere, or that may belong to either of two variables, is not checked.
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

// No real memory is as large as this.
#define CLSAN_ENDLESS (1UL << (CLSAN_IMAGE_BITS - 1))
CLSAN_INLINE bool clsan_is_endless(clsan_Bounds bounds) { return clsan_size(bounds) >= CLSAN_ENDLESS; }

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
    if (address - known[i].base > clsan_size(known[i]) || clsan_is_endless(known[i])) continue;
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
  const ulong end = found >> 32 == 0 ? address : clsan_end(context->known[found >> 16 & 0xFFFF]);
  const uint index = in_global && address == end ? clsan_find_allocation(context->allocations, address) : 0;
  if (index != 0) {
    // An argument may be one range of an arena, and a pointer just past it may lead to the next.
    const clsan_Bounds allocation = clsan_allocation(context->allocations, index);
    if (found >> 32 == 0 || address - allocation.base < clsan_size(allocation)) return allocation;
  }
  if (found >> 32 == 0) return address == 0 && !in_local ? CLSAN_NULL : clsan_vague(CLSAN_UNKNOWN, in_global, in_local);
  const clsan_Bounds first = context->known[found & 0xFFFF];
  if (found >> 32 == 1) return first;
  return clsan_vague(clsan_bounds(first.base, end - first.base, first.object), in_global, in_local);
}

// A kernel that takes the table has a parameter which hides this.
enum { clsan_allocations = 0 };
#define CLSAN_BEGIN_LOOK_UPS                       \
  clsan_Escaped clsan_escaped;                     \
  clsan_escaped.count = clsan_escaped.is_lost = 0; \
  clsan->escaped = &clsan_escaped;                 \
  clsan->allocations = (global const ulong*)clsan_allocations

CLSAN_LOOPS void clsan_note_escape(private clsan_Escaped* escaped, ulong base, ulong size, uint object, bool has_end) {
  if (!clsan_is_declared(object)) return;
  // An entry that overlaps it is its own, or that of a variable whose life is over.
  uint count = 0;
  for (uint i = 0; i < escaped->count; i++) {
    const bool overlaps = escaped->all[i].base < base + size && base < escaped->all[i].base + escaped->all[i].size;
    has_end |= overlaps && escaped->all[i].object == object && escaped->all[i].has_end;
    if (!overlaps) escaped->all[count++] = escaped->all[i];
  }
  escaped->is_lost |= count == CLSAN_MOST_ESCAPED;
  if (count == CLSAN_MOST_ESCAPED) return;
  escaped->all[count].base = base;
  escaped->all[count].size = (uint)size;
  escaped->all[count].object = (ushort)object;
  escaped->all[count].has_end = has_end;
  escaped->count = count + 1;
}

// For a pointer that is going into memory. One that becomes a number may be moved to the end of its variable unseen.
CLSAN_INLINE void clsan_keep_pointer(clsan_Context* context, clsan_Bounds bounds, ulong address, bool in_private,
                                     bool is_number) {
  bounds = clsan_widen(bounds);
  const ulong offset = address - bounds.base, size = clsan_size(bounds);
  const bool is_stray = offset > size;
  if (in_private) {
    clsan_note_escape(context->escaped, bounds.base, size, bounds.object, is_number | (offset == size));
    const bool forgets_stray = is_stray & (context->stray != address) & clsan_is_declared(context->stray_bounds.object);
    context->escaped->is_lost |= forgets_stray | clsan_is_endless(bounds);
  }
  if (!is_stray) return;
  context->stray = address;
  context->stray_bounds = bounds;
#if CLSAN_LEAN
  context->stray_bounds.is_at_base = false;
#endif
}

// The index of the escaped variable that a pointer belongs to, or one of these two.
enum { CLSAN_IN_NO_VARIABLE = CLSAN_MOST_ESCAPED, CLSAN_IN_DOUBT };
CLSAN_LOOPS uint clsan_find_escaped(private const clsan_Escaped* escaped, ulong address) {
  uint found = CLSAN_IN_NO_VARIABLE;
  for (uint i = 0; i < escaped->count; i++) {
    if (address - escaped->all[i].base < (ulong)escaped->all[i].size + escaped->all[i].has_end)
      found = found == CLSAN_IN_NO_VARIABLE ? i : CLSAN_IN_DOUBT;
  }
  return found;
}

// For a pointer that is not to be checked. The twin does not align private variables as the original does, so only
// offsets from such a pointer can be judged.
CLSAN_INLINE clsan_Bounds clsan_anywhere(ulong address, bool in_global, bool in_local, bool in_private) {
  return clsan_vague(
      in_private ? clsan_bounds(address - CLSAN_ENDLESS, 2 * CLSAN_ENDLESS, CLSAN_NULL_OBJECT) : CLSAN_UNKNOWN,
      in_global, in_local);
}

// A pointer into a buffer that lies over part of an allocation may be meant for the whole allocation.
CLSAN_INLINE clsan_Bounds clsan_with_whole(global const ulong* allocations, clsan_Bounds bounds, ulong address) {
  if (!allocations || !allocations[CLSAN_HAS_BUFFERS_OVER_PARTS]) return bounds;
  const uint index = clsan_find_allocation(allocations, address);
  const clsan_Bounds whole = clsan_allocation(allocations, index);
  if (index == 0 || clsan_size(whole) <= clsan_size(bounds)) return bounds;
  return clsan_vague(clsan_bounds(whole.base, clsan_size(whole), whole.object), true, false);
}

// The bounds of a pointer that comes from memory or from a number.
CLSAN_INLINE clsan_Bounds clsan_look_up(const clsan_Context* context, ulong address, bool in_global, bool in_local,
                                        bool in_private) {
  const clsan_Bounds anywhere = clsan_anywhere(address, in_global, in_local, in_private);
  clsan_Bounds bounds = in_global | in_local ? clsan_resolve(context, address, in_global, in_local) : anywhere;
  if (in_global) bounds = clsan_with_whole(context->allocations, bounds, address);
  bool is_claimed = !clsan_is_endless(bounds);
  if (in_private && !is_claimed) {
    const uint index = clsan_find_escaped(context->escaped, address);
    is_claimed = index != CLSAN_IN_NO_VARIABLE;
    bounds = index >= CLSAN_MOST_ESCAPED || context->escaped->is_lost
                 ? anywhere
                 : clsan_bounds(context->escaped->all[index].base, context->escaped->all[index].size,
                                context->escaped->all[index].object);
  }
  if (address != context->stray || address == 0) return bounds;
  // A stray pointer that has landed in something else cannot be told from a pointer to that.
  return is_claimed && bounds.base != context->stray_bounds.base ? anywhere : context->stray_bounds;
}

// The same for a number that was computed from a pointer with the bounds `start`. It keeps those unless it has landed
// in something else, to which the program may have added the distance on purpose.
CLSAN_INLINE clsan_Bounds clsan_look_up_moved(const clsan_Context* context, clsan_Bounds start, ulong address,
                                              bool in_global, bool in_local, bool in_private) {
  const bool has_start = clsan_end(start) != 0 && !clsan_is_endless(start);
  if (has_start && address - start.base <= clsan_size(start)) return start;
  const clsan_Bounds found = clsan_look_up(context, address, in_global, in_local, in_private);
  if (!has_start || address == 0) return found;
  if (clsan_is_endless(found) || found.base == start.base) return start;
  return clsan_anywhere(address, in_global, in_local, in_private);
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

#else
#define clsan_keep_pointer(context, bounds, address, in_private, is_number) (void)0
#endif
