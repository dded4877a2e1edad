// Checks each access against the bounds of the memory that its pointer came from.
//
// For `out[i] = 0` a twin calls clsan_check with the bounds of `out` and the address of the element, and stores only if
// that returns true. A bad access is recorded in the log and left out.

CLSAN_INLINE clsan_Bounds clsan_bounds(ulong base, ulong size, uint object) {
  const clsan_Bounds bounds = {base, size, size, object};
  return bounds;
}

#define CLSAN_UNKNOWN clsan_bounds(0, ~0UL, CLSAN_NULL_OBJECT)
#define CLSAN_NULL clsan_bounds(0, 0, CLSAN_NULL_OBJECT)

CLSAN_INLINE ulong clsan_size(clsan_Bounds bounds) { return bounds.readable | bounds.writable; }
CLSAN_INLINE ulong clsan_end(clsan_Bounds bounds) { return bounds.base + clsan_size(bounds); }

// abi/arguments.h describes an extent.
CLSAN_INLINE clsan_Bounds clsan_argument(ulong address, ulong4 extent, uint index) {
#if CLSAN_LEAN
  const clsan_Bounds bounds = {address, extent.x, extent.x, index, .is_at_base = true};
#else
  const clsan_Bounds bounds = {address - extent.z, extent.x, extent.y, index};
#endif
  return bounds;
}

// An array in a struct, unless the struct itself sticks out of its memory.
CLSAN_INLINE clsan_Bounds clsan_narrow(clsan_Bounds outer, ulong address, ulong size, uint member) {
  const ulong offset = address - outer.base, limit = clsan_size(outer);
  const bool inside = offset <= limit && size <= limit - offset;
  clsan_Bounds bounds = outer;
  bounds.base = inside ? address : outer.base;
  bounds.readable = inside && outer.readable ? size : outer.readable;
  bounds.writable = inside && outer.writable ? size : outer.writable;
  bounds.object = inside ? clsan_pack_object(clsan_object_of(outer.object), member) : outer.object;
  bounds.before += inside ? offset : 0;
  bounds.after += inside ? limit - offset - size : 0;
  return bounds;
}

CLSAN_INLINE clsan_Bounds clsan_widen(clsan_Bounds bounds) {
  bounds.base -= bounds.before;
  bounds.readable += bounds.readable ? bounds.before + bounds.after : 0;
  bounds.writable += bounds.writable ? bounds.before + bounds.after : 0;
  bounds.object = clsan_object_of(bounds.object);
  bounds.before = bounds.after = 0;
  return bounds;
}

// A deep twin has the function in any case, and a compact one is quicker to build without a second copy.
#if CLSAN_COMPACT
#define CLSAN_RECORD_FAULT clsan_record
#else
#define CLSAN_RECORD_FAULT clsan_record_in_place
#endif

// Whether to perform the access anyway. `site` comes packed with the fault to record if the access is not outside.
CLSAN_COLD uint clsan_fault(global ulong* log, global uint* flag, ulong launch, uint site, uint object, ulong limit,
                            ulong offset, ulong size, ulong item) {
  const bool before = (long)offset < 0;
  const uint fault = before || offset > limit || size > limit - offset ? CLSAN_OUTSIDE : clsan_fault_of(site);
  const ulong distance = before ? -offset : offset + size - limit;
  const ulong rank = fault != CLSAN_OUTSIDE ? offset : clsan_pack_distance(distance, before);
  CLSAN_RECORD_FAULT(log, flag, launch, clsan_pack_site(clsan_site_of(site), fault), object, limit, rank,
                     CLSAN_ITEM_PASSED(item));
  return CLSAN_UNFORESEEN(fault == CLSAN_FORBIDDEN || clsan_performs_bad_accesses(launch));
}

CLSAN_INLINE ulong clsan_usable_size(clsan_Bounds bounds, uint use) {
  return use == CLSAN_READ ? bounds.readable : use == CLSAN_WRITE ? bounds.writable : bounds.readable & bounds.writable;
}

CLSAN_INLINE bool clsan_fits(ulong limit, ulong offset, ulong size) {
  return offset < (limit >= size ? limit - size + 1 : 0);
}

// An address is misaligned only if its offset is too: the compiler places private and local arrays as it likes, and not
// the same in the twin.
CLSAN_INLINE bool clsan_is_aligned(ulong address, ulong offset, ulong alignment) {
  return ((address & (alignment - 1)) == 0) | ((offset & (alignment - 1)) == 0);
}

#if CLSAN_DEEP && CLSAN_RESOLVES  // See pointers.cl.
CLSAN_INLINE void clsan_track_vague_write(clsan_Context* context, uint site, clsan_Bounds vague, ulong address,
                                          ulong size);
#else
#define clsan_track_vague_write(context, site, vague, address, size) (void)0
#endif

// Whether to perform the access.
CLSAN_INLINE bool clsan_check(clsan_Context* context, uint site, uint use, clsan_Bounds bounds, ulong address,
                              ulong size, ulong alignment) {
  if (use & CLSAN_WRITE) clsan_track_vague_write(context, site, bounds, address, size);
  const ulong offset = address - bounds.base;
  const bool aligned = clsan_is_aligned(address, offset, alignment);
  if (__builtin_expect(clsan_fits(clsan_usable_size(bounds, use), offset, size) && aligned, 1)) return true;
  context->faults += offset >= clsan_size(bounds);
  uint performs;
  CLSAN_CALL_RARELY(performs, clsan_fault(context->log, context->flag, context->launch,
                                          clsan_pack_site(site, aligned ? CLSAN_FORBIDDEN : CLSAN_MISALIGNED),
                                          bounds.object, clsan_size(bounds), offset, size, CLSAN_ITEM_TO_PASS));
  return performs;
}

// A loop that would have crashed may never end once its bad accesses are dropped.
enum { CLSAN_RUNAWAY_FAULTS = 0x4000 };
#if !CLSAN_LEAN
CLSAN_INLINE bool clsan_has_run_away(const clsan_Context* context) {
  return context->faults > CLSAN_RUNAWAY_FAULTS && !clsan_performs_bad_accesses(context->launch);
}
#endif

// One side of an async copy. All work-items get the same answer, and the first of each group reports.
CLSAN_INLINE bool clsan_check_copy(clsan_Context* context, uint site, uint use, clsan_Bounds bounds, ulong address,
                                   ulong size, ulong count, ulong stride) {
  const ulong start = address - bounds.base, limit = clsan_size(bounds), step = stride * size;
  if (count == 0) return true;
  if (use & CLSAN_WRITE) clsan_track_vague_write(context, site, bounds, address, (count - 1) * step + size);
  const bool starts_inside = start <= limit && size <= limit - start;
  const ulong fitting = !starts_inside ? 0 : step == 0 ? count : (limit - start - size) / step + 1;
  if (fitting >= count && clsan_usable_size(bounds, use) != 0) return true;
  if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) {
    clsan_fault(context->log, context->flag, context->launch, clsan_pack_site(site, CLSAN_FORBIDDEN), bounds.object,
                limit, fitting >= count ? start : start + fitting * step, size, CLSAN_ITEM_TO_PASS);
  }
  return fitting >= count || clsan_performs_bad_accesses(context->launch);
}

// Hides from PoCL that the loop in its async copy is uniform.
CLSAN_LOOPS size_t clsan_copy_count(volatile size_t count) { return count; }

CLSAN_INLINE int4 clsan_pixels(clsan_Bounds image) {
  return (int4)(clsan_width_of(image.readable), clsan_height_of(image.readable), clsan_depth_of(image.readable), 1);
}

CLSAN_INLINE bool clsan_check_pixel(const clsan_Context* context, uint site, uint object, int4 at, int4 extent) {
  if (__builtin_expect((uint)at.x < extent.x && (uint)at.y < extent.y && (uint)at.z < extent.z, 1)) return true;
  clsan_record(context->log, context->flag, context->launch, clsan_pack_site(site, CLSAN_OUTSIDE), object, 0,
               clsan_pack_pixel(at.x, at.y, at.z), clsan_item());
  return clsan_performs_bad_accesses(context->launch);
}

// The far edge itself counts as inside.
CLSAN_INLINE int4 clsan_pixel_at(float4 at, int4 extent, bool normalised) {
  const float4 edge = convert_float4(extent), scaled = normalised ? at * edge : at;
  return convert_int4_sat_rtn(scaled) + (scaled == edge);
}
