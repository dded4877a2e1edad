// Deferred checks of reads from local memory that nothing has written.
//
// Most such reads are recorded at once by clsan_touch in shadow.cl, which has the cell or the bitmap at hand. But after
// `float x = tile[i];` a kernel may never use `x`. That read only sets a poison flag, and each use of `x` tests it.

// A poison flag. It is 0 if this byte of local memory has been written, and else has its offset and its object.
CLSAN_INLINE ulong clsan_poison(const clsan_Context* context, clsan_Bounds bounds, ulong address, bool is_outside) {
  if (is_outside || !(bounds.mode & CLSAN_FINDS_UNINIT)) return 0;
  const uint offset = address - bounds.origin, grain = bounds.mode & CLSAN_GRAIN;
  const uint written = context->cells[(uint)bounds.cells + (offset >> grain)] >> CLSAN_WRITTEN_SHIFT;
  return written >> offset % (1U << grain) & 1
             ? 0
             : clsan_pack_offset(offset, clsan_pack_object(clsan_object_of(bounds.object), 1));
}

CLSAN_INLINE void clsan_use_poison(const clsan_Context* context, uint site, ulong* poison) {
  if (*poison) {
    clsan_record(context->log, context->flag, context->launch, clsan_pack_site(site, CLSAN_UNINIT),
                 clsan_object_of((uint)*poison), context->shape, clsan_pack_offset(clsan_offset_of(*poison), 0),
                 context->first + context->local_index);
  }
  *poison = 0;
}
