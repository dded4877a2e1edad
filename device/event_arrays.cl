// Checks that events lie in their array. See compiler/tool/passes/event_arrays.cpp.
#if CLSAN_CHECKS_EVENT_ARRAYS

// The twin calls this without a branch of its own, which some drivers cannot take just before a wait.
CLSAN_LOOPS int clsan_count_events(global ulong* log, global uint* flag, ulong launch, uint site, uint object,
                                   ulong limit, ulong offset, ulong size, int count, ulong item) {
  const ulong fitting = offset < limit ? (limit - offset) / size : 0;
  if (count <= 0 || (ulong)count <= fitting) return count;
  return clsan_fault(log, flag, launch, clsan_pack_site(site, CLSAN_OUTSIDE), object, limit, offset + fitting * size,
                     size, item)
             ? count
             : (int)fitting;
}

// How many of `count` events to use. One has `real_size` bytes for the driver, and `size` in the bounds.
CLSAN_INLINE int clsan_check_events(const clsan_Context* context, uint site, clsan_Bounds bounds, ulong address,
                                    long real_size, long size, int count) {
  const long index = (long)(address - bounds.base) / real_size;
  return clsan_count_events(context->log, context->flag, context->launch, site, bounds.object, clsan_size(bounds),
                            index * size, size, count, CLSAN_ITEM_TO_PASS);
}

#endif
