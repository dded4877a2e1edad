// Sets the bits for some rows of bytes, or copies them from other rows. Each work-item does one word of one row.
// `to_rows` has the offset, the two pitches and the width.
kernel void clsan_mark(global uint* to, ulong4 to_rows, global const uint* from, ulong4 from_rows) {
  const ulong row = get_global_id(1), slice = get_global_id(2);
  const ulong start = to_rows.x + row * to_rows.y + slice * to_rows.z, word = start / 32 + get_global_id(0);
  const ulong first = max(start, word * 32), end = min(start + to_rows.w, word * 32 + 32);
  if (first >= end) return;
  const uint mask = (uint)((1UL << (end - first)) - 1) << first % 32;
  uint bits = mask;
  if (from) {
    const ulong source = from_rows.x + row * from_rows.y + slice * from_rows.z + (first - start);
    bits &= (uint)((from[source / 32] | (ulong)from[source / 32 + 1] << 32) >> source % 32) << first % 32;
  }
  atomic_or(to + word, bits);
  if (bits != mask) atomic_and(to + word, ~mask | bits);
}
