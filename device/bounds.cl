// Bounds, checks and the log of faults, which every twin has. checks/twins/log.h holds the host's view of the log, and
// launch/twin_kernel.cpp fills in the extents. It follows compilers.cl and one of the files of atomics.

#define CLSAN_VALUE(expression) ((void)0, (expression))
// PoCL accepts -cl-std=CL2.0 and yet has no generic address space.
#define CLSAN_GENERIC_ADDRESS(pointer) \
  (ulong)(__typeof__(__builtin_choose_expr(__builtin_types_compatible_p(char*, private char*), (pointer), (const volatile void*)0)))(pointer)

#define CLSAN_READ 1
#define CLSAN_WRITE 2
#define CLSAN_NULL_OBJECT 0xFFFF

// The memory that a pointer came from. Its size is 0 for the way in which it may not be used.
// For a sampler, `readable` tells that it has no addressing mode and `base` that it normalises.
typedef struct {
  ulong base, readable, writable;
  uint object;
  ulong before, after;  // What clsan_narrow has cut off.
#if CLSAN_DEEP
  uint mode;
  ulong origin, cells;  // The address from which the cells and the bitmap count, and the index of its cell.
  global uint* bitmap;
#endif
} clsan_Bounds;

typedef struct {
  global ulong* log;
  global uint* flag;
  ulong launch;
  clsan_Bounds returned;                  // Of the pointer that the last helper returned.
  const CLSAN_TABLE clsan_Bounds* known;  // The kernel's global and constant memory, and then its local memory.
  uint known_global, known_all;
  uint faults;
  uint4 spare_id_bits;
#if CLSAN_DEEP
  global ulong* arena;
  local ulong* cells;
  ulong now_local, now_global;        // The epoch and the work-item, as a cell holds them.
  ulong fenced_local, fenced_global;  // A cell below this was used before a barrier that fences its memory.
  ulong shape, votes;
  uint traits, covered, first, place, team_size;
  uint apart, parted_at, absentee, trail, last_barrier, copies, unawaited, last_copy;
#endif
} clsan_Context;

CLSAN_INLINE clsan_Bounds clsan_bounds(ulong base, ulong size, uint object) {
  const clsan_Bounds bounds = {base, size, size, object};
  return bounds;
}

#define CLSAN_UNKNOWN clsan_bounds(0, ~0UL, CLSAN_NULL_OBJECT)
#define CLSAN_NULL clsan_bounds(0, 0, CLSAN_NULL_OBJECT)

CLSAN_INLINE ulong clsan_size(clsan_Bounds bounds) { return bounds.readable | bounds.writable; }
CLSAN_INLINE ulong clsan_end(clsan_Bounds bounds) { return bounds.base + clsan_size(bounds); }

// An extent is the bytes that may be read, those that may be written, and the pointer's offset.
CLSAN_INLINE clsan_Bounds clsan_argument(ulong address, ulong4 extent, uint index) {
  const clsan_Bounds bounds = {address - extent.z, extent.x, extent.y, index};
  return bounds;
}

// A GPU's compiler can drop checks in helpers too once it knows that the id is small.
CLSAN_INLINE size_t clsan_local_id(const clsan_Context* context, uint d) {
  return get_local_id(d) & ~(d == 0 ? context->spare_id_bits.x : d == 1 ? context->spare_id_bits.y : context->spare_id_bits.z);
}

// An array in a struct, unless the struct itself sticks out of its memory.
CLSAN_INLINE clsan_Bounds clsan_narrow(clsan_Bounds outer, ulong address, ulong size, uint member) {
  const ulong offset = address - outer.base, room = clsan_size(outer);
  const bool inside = offset <= room && size <= room - offset;
  clsan_Bounds bounds = outer;
  bounds.base = inside ? address : outer.base;
  bounds.readable = inside && outer.readable ? size : outer.readable;
  bounds.writable = inside && outer.writable ? size : outer.writable;
  bounds.object = inside ? (outer.object & 0xFFFF) | member << 16 : outer.object;
  bounds.before += inside ? offset : 0;
  bounds.after += inside ? room - offset - size : 0;
  return bounds;
}

CLSAN_INLINE clsan_Bounds clsan_widen(clsan_Bounds bounds) {
  bounds.base -= bounds.before;
  bounds.readable += bounds.readable ? bounds.before + bounds.after : 0;
  bounds.writable += bounds.writable ? bounds.before + bounds.after : 0;
  bounds.object &= 0xFFFF;
  bounds.before = bounds.after = 0;
  return bounds;
}

// For a pointer that was stored or was a number: whatever it points into. It may be just past one thing and at the
// start of the next, and then both are allowed. The result has how many things there are, above the index of the one
// that ends last, above that of the one that starts first. The table comes as a number, since PoCL inlines every
// function that takes a pointer to local memory.
CLSAN_LOOPS ulong clsan_find(size_t table, uint begin, uint end, ulong address) {
  const CLSAN_TABLE clsan_Bounds* const known = (const CLSAN_TABLE clsan_Bounds*)table;
  ulong count = 0;
  uint first = 0, last = 0;
  for (uint i = begin; i < end; i++) {
    if (address - known[i].base > clsan_size(known[i])) continue;
    if (count == 0 || known[i].base < known[first].base) first = i;
    if (count++ == 0 || clsan_end(known[i]) > clsan_end(known[last])) last = i;
  }
  return count << 32 | last << 16 | first;
}

CLSAN_INLINE clsan_Bounds clsan_resolve(const clsan_Context* context, ulong address, bool in_global, bool in_local) {
  const ulong found = clsan_find((size_t)context->known, in_global ? 0 : context->known_global,
                                 in_local ? context->known_all : context->known_global, address);
  if (found >> 32 == 0) return address == 0 && !in_local ? CLSAN_NULL : CLSAN_UNKNOWN;
  const clsan_Bounds first = context->known[found & 0xFFFF];
  if (found >> 32 == 1) return first;
  return clsan_bounds(first.base, clsan_end(context->known[found >> 16 & 0xFFFF]) - first.base, first.object);
}

enum { CLSAN_OUTSIDE, CLSAN_MISALIGNED, CLSAN_FORBIDDEN, CLSAN_RACE_OF_GROUPS, CLSAN_RACE_IN_GROUP, CLSAN_UNFENCED,
       CLSAN_EQUAL_WRITES, CLSAN_UNINIT, CLSAN_PARTLY_UNINIT, CLSAN_DIVERGED, CLSAN_COPY_DIFFERS, CLSAN_COPY_UNAWAITED,
       CLSAN_OUT_OF_EPOCHS, CLSAN_MISLED, CLSAN_FAULTS = 16 };
enum { CLSAN_KEY, CLSAN_OWNER, CLSAN_SITE, CLSAN_OBJECT, CLSAN_SIZE, CLSAN_NEAREST, CLSAN_WHO, CLSAN_FARTHEST,
       CLSAN_COUNT, CLSAN_LAST, CLSAN_REPEATS, CLSAN_WORDS };
enum { CLSAN_ENTRIES = 1024, CLSAN_HEADER = 2, CLSAN_ITEM_BITS = 40 };

CLSAN_INLINE global uint* clsan_locks(global ulong* log) { return (global uint*)(log + CLSAN_HEADER + CLSAN_ENTRIES * CLSAN_WORDS); }

CLSAN_INLINE void clsan_count(volatile global ulong* word) {
  volatile global uint* const halves = (volatile global uint*)word;
  if (atomic_inc(halves) == ~0U) atomic_inc(halves + 1);
}

CLSAN_INLINE void clsan_raise(global ulong* log, volatile global ulong* word, ulong value) {
  for (ulong seen = *word; seen < value;) {
    const ulong was = clsan_swap(clsan_locks(log), word, seen, value);
    seen = was == seen ? value : was;
  }
}

CLSAN_INLINE volatile global ulong* clsan_entry(global ulong* log, ulong key) {
  for (uint step = 0; step < CLSAN_ENTRIES; step++) {
    volatile global ulong* entry = log + CLSAN_HEADER + ((uint)(key >> 40) + step) % CLSAN_ENTRIES * CLSAN_WORDS;
    ulong held = entry[CLSAN_KEY];
    if (held == 0) held = clsan_swap(clsan_locks(log), entry + CLSAN_KEY, 0UL, key);
    if (held == 0 || held == key) return entry;
  }
  return 0;
}

// The first launch that faults at a site owns its entry, which keeps the access of least rank and, among those, the
// first work-item. No order of execution changes that. Later launches are only counted.
CLSAN_INLINE void clsan_record_in_place(global ulong* log, volatile global uint* flag, ulong launch, uint site_and_fault,
                                        uint object, ulong size, ulong rank, ulong item) {
  const ulong mix = 0x9E3779B97F4A7C15UL;
  volatile global ulong* entry = clsan_entry(log, ((((launch >> 32) * mix + site_and_fault) * mix + object) * mix) | 1);
  if (!entry) {
    if (log[1] == 0) *flag = (uint)(log[1] = launch);
    return;
  }
  ulong owner = entry[CLSAN_OWNER];
  if (owner == 0 && (owner = clsan_swap(clsan_locks(log), entry + CLSAN_OWNER, 0UL, launch)) == 0) {
    entry[CLSAN_SITE] = site_and_fault;
    entry[CLSAN_OBJECT] = object;
    entry[CLSAN_SIZE] = size;
    *flag = (uint)(owner = launch);
  }
  if (owner != launch) {
    const ulong last = entry[CLSAN_LAST];
    if (last < launch && clsan_swap(clsan_locks(log), entry + CLSAN_LAST, last, launch) == last) {
      clsan_count(entry + CLSAN_REPEATS);
      *flag = (uint)launch;
    }
    return;
  }
  clsan_count(entry + CLSAN_COUNT);
  clsan_raise(log, entry + CLSAN_FARTHEST, rank);
  // The log starts as zeros, so minima are kept inverted. Some bits of the rank go with the work-item to tie the two.
  clsan_raise(log, entry + CLSAN_NEAREST, ~rank);
  const ulong mine = ~((rank + 1) * mix >> CLSAN_ITEM_BITS << CLSAN_ITEM_BITS | item);
  for (bool settled = false; !settled;) {
    const ulong seen = entry[CLSAN_WHO];
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    settled = entry[CLSAN_NEAREST] != ~rank || ((seen ^ mine) >> CLSAN_ITEM_BITS == 0 && seen >= mine) ||
              clsan_swap(clsan_locks(log), entry + CLSAN_WHO, seen, mine) == seen;
  }
}

CLSAN_COLD void clsan_record(global ulong* log, global uint* flag, ulong launch, uint site_and_fault, uint object,
                             ulong size, ulong rank, ulong item) {
  clsan_record_in_place(log, flag, launch, site_and_fault, object, size, rank, item);
}

// The top bit of `launch` asks for bad accesses to be performed.
CLSAN_INLINE bool clsan_fault_in_place(global ulong* log, global uint* flag, ulong launch, uint site, uint object,
                                       ulong room, ulong offset, ulong size, ulong item) {
  const bool before = (long)offset < 0;
  const uint fault = before || offset > room || size > room - offset ? CLSAN_OUTSIDE : site % CLSAN_FAULTS;
  const ulong distance = before ? -offset : offset + size - room;
  // Twice the distance, and 1 for the front. The farthest quarter of the address space shares one rank.
  const ulong rank = fault != CLSAN_OUTSIDE ? offset : (distance >> 62 ? 1UL << 62 : distance) * 2 + before;
  clsan_record_in_place(log, flag, launch, site / CLSAN_FAULTS * CLSAN_FAULTS + fault, object, room, rank, item);
  return fault == CLSAN_FORBIDDEN || launch >> 63;
}

// A call keeps the code small, but takes registers that cost a short kernel a third of a GPU's threads.
#if CLSAN_RECORDS_IN_PLACE
#define clsan_fault clsan_fault_in_place
#else
CLSAN_COLD bool clsan_fault(global ulong* log, global uint* flag, ulong launch, uint site, uint object, ulong room,
                            ulong offset, ulong size, ulong item) {
  return clsan_fault_in_place(log, flag, launch, site, object, room, offset, size, item);
}
#endif

// Callers work this out, because PoCL inlines every function that asks for an id.
CLSAN_INLINE ulong clsan_item(void) {
  const ulong x = get_global_id(0) - get_global_offset(0), y = get_global_id(1) - get_global_offset(1);
  const ulong z = get_global_id(2) - get_global_offset(2);
  return ((z * get_global_size(1) + y) * get_global_size(0) + x) & ((1UL << CLSAN_ITEM_BITS) - 1);
}

CLSAN_INLINE ulong clsan_room(clsan_Bounds bounds, uint use) {
  return use == CLSAN_READ ? bounds.readable : use == CLSAN_WRITE ? bounds.writable : bounds.readable & bounds.writable;
}

// Whether to perform the access. An address is misaligned only if its offset is too: the compiler places private and
// local arrays as it likes, and not the same in the twin.
CLSAN_INLINE bool clsan_check(clsan_Context* context, uint site, uint use, clsan_Bounds bounds, ulong address,
                              ulong size, ulong alignment) {
  const ulong offset = address - bounds.base, room = clsan_room(bounds, use);
  const bool aligned = (address & (alignment - 1)) == 0 || (offset & (alignment - 1)) == 0;
  if (__builtin_expect(offset < (room >= size ? room - size + 1 : 0) && aligned, 1)) return true;
  context->faults += offset >= clsan_size(bounds);
  return clsan_fault(context->log, context->flag, context->launch, site * CLSAN_FAULTS + (aligned ? CLSAN_FORBIDDEN : CLSAN_MISALIGNED),
                     bounds.object, clsan_size(bounds), offset, size, clsan_item());
}

// A loop that would have crashed may never end once its bad accesses are dropped.
CLSAN_INLINE bool clsan_has_run_away(const clsan_Context* context) { return context->faults > 0x4000; }

// One side of an async copy. All work-items get the same answer, and the first of each group reports.
CLSAN_INLINE bool clsan_check_copy(const clsan_Context* context, uint site, uint use, clsan_Bounds bounds,
                                   ulong address, ulong size, ulong count, ulong stride) {
  const ulong start = address - bounds.base, room = clsan_size(bounds), step = stride * size;
  if (count == 0) return true;
  const bool starts_inside = start <= room && size <= room - start;
  const ulong fitting = !starts_inside ? 0 : step == 0 ? count : (room - start - size) / step + 1;
  if (fitting >= count && clsan_room(bounds, use) != 0) return true;
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) {
    clsan_fault(context->log, context->flag, context->launch, site * CLSAN_FAULTS + CLSAN_FORBIDDEN, bounds.object, room,
                fitting >= count ? start : start + fitting * step, size, clsan_item());
  }
  return fitting >= count || context->launch >> 63;
}

// Hides from PoCL that the loop in its async copy is uniform.
CLSAN_LOOPS size_t clsan_copy_count(volatile size_t count) { return count; }

// A fault's rank holds the coordinates, 21 bits each, folded so that the least is the nearest to the origin.
CLSAN_INLINE ulong clsan_fold(int coordinate) {
  const ulong folded = coordinate < 0 ? -2L * coordinate - 1 : 2L * coordinate;
  return folded >> 21 ? (1 << 21) - 2 + folded % 2 : folded;
}

// An image's size holds its width, height and depth. PoCL cannot tell the width of every sort of image.
CLSAN_INLINE int4 clsan_pixels(clsan_Bounds image) {
  return (int4)((int)(image.readable & 0x1FFFFFFF), (int)(image.readable >> 29 & 0x1FFFF), (int)(image.readable >> 46 & 0xFFFF), 1);
}

CLSAN_INLINE bool clsan_check_pixel(const clsan_Context* context, uint site, uint object, int4 at, int4 extent) {
  if (__builtin_expect((uint)at.x < extent.x && (uint)at.y < extent.y && (uint)at.z < extent.z, 1)) return true;
  clsan_record(context->log, context->flag, context->launch, site * CLSAN_FAULTS + CLSAN_OUTSIDE, object, 0,
               clsan_fold(at.z) << 42 | clsan_fold(at.y) << 21 | clsan_fold(at.x), clsan_item());
  return context->launch >> 63;
}

// The far edge itself counts as inside.
CLSAN_INLINE int4 clsan_pixel_at(float4 at, int4 extent, bool normalised) {
  const float4 edge = convert_float4(extent), scaled = normalised ? at * edge : at;
  return convert_int4_sat_rtn(scaled) + (scaled == edge);
}
