// Sets the bits of a bitmap for some rows of bytes, or copies them from other rows. Each work-item does one word of
// one row. `to_rows` has the offset, the two pitches and the width.
kernel void clsan_mark(global uint* to, ulong4 to_rows, global const uint* from, ulong4 from_rows) {
  const ulong row = get_global_id(1), slice = get_global_id(2);
  const ulong start = to_rows.x + row * to_rows.y + slice * to_rows.z,
              word = start / CLSAN_BYTES_IN_WORD + get_global_id(0);
  const ulong first = max(start, word * CLSAN_BYTES_IN_WORD),
              end = min(start + to_rows.w, word * CLSAN_BYTES_IN_WORD + CLSAN_BYTES_IN_WORD);
  if (first >= end) return;
  const uint mask = (uint)((1UL << (end - first)) - 1) << first % CLSAN_BYTES_IN_WORD;
  uint bits = mask;
  if (from) {
    const ulong source = from_rows.x + row * from_rows.y + slice * from_rows.z + (first - start);
    bits &= (uint)((from[source / CLSAN_BYTES_IN_WORD] | (ulong)from[source / CLSAN_BYTES_IN_WORD + 1]
                                                             << CLSAN_BYTES_IN_WORD) >>
                   source % CLSAN_BYTES_IN_WORD)
            << first % CLSAN_BYTES_IN_WORD;
  }
  atomic_or(to + word, bits);
  if (bits != mask) atomic_and(to + word, ~mask | bits);
}
