// Compare-and-swap of 64-bit words, for a device with only 32-bit atomics. A word is guarded by one of the locks that
// follow the log, chosen by its address.

#define CLSAN_HAS_WIDE_ATOMICS 0
// A lock that stays shut for this long belongs to a work-item that is not being run, and is broken open.
#define CLSAN_MOST_TRIES 0x1000000

// The lock is opened in the round that shut it. `is_done` is volatile so that the compiler cannot move that behind the
// loop, where the holder would wait for the lanes that wait for it.
#define CLSAN_SWAP_UNDER_LOCK(number)                                                                  \
  volatile global uint* const lock = locks + ((uint)(number) * 0x9E3779B1U >> (32 - CLSAN_LOCK_BITS)); \
  ulong seen = 0;                                                                                      \
  uint tries = 0;                                                                                      \
  for (volatile bool is_done = false; !is_done;) {                                                     \
    if (atomic_xchg(lock, 1) == 0 || ++tries == CLSAN_MOST_TRIES) {                                    \
      mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);                                           \
      seen = *word;                                                                                    \
      if (seen == expected) *word = value;                                                             \
      mem_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE);                                           \
      atomic_xchg(lock, 0);                                                                            \
      is_done = true;                                                                                  \
    }                                                                                                  \
  }                                                                                                    \
  return seen

CLSAN_LOOPS ulong clsan_swap(global uint* locks, volatile global ulong* word, ulong expected, ulong value) {
  CLSAN_SWAP_UNDER_LOCK((size_t)word / 8);
}

// `group` is any number that tells work-groups apart, whose local memories may have the same addresses.
CLSAN_INLINE ulong clsan_swap_local(global uint* locks, uint group, volatile local ulong* word, ulong expected,
                                    ulong value) {
  CLSAN_SWAP_UNDER_LOCK((size_t)word / 8 + group);
}
