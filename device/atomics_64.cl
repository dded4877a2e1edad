// Compare-and-swap of 64-bit words, for a device that has it. atomics_32.cl has the same functions for the others.

#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define CLSAN_HAS_WIDE_ATOMICS 1

CLSAN_INLINE ulong clsan_swap(global uint* locks, volatile global ulong* word, ulong expected, ulong value) {
  return atom_cmpxchg(word, expected, value);
}

CLSAN_INLINE ulong clsan_swap_local(global uint* locks, uint group, volatile local ulong* word, ulong expected,
                                    ulong value) {
  return atom_cmpxchg(word, expected, value);
}
