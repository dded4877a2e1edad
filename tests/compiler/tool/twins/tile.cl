// A deep twin. The store is proven, but still tracked. The read of the tile lies in a read-only interval, so it has no
// class, and its check is deferred until `next` is used.
kernel void shift(global int* out) {
  local int tile[65];
  int i = get_local_id(0);
  tile[i] = i;
  barrier(CLK_LOCAL_MEM_FENCE);
  int next = tile[i + 1];
  if (i < 63) out[i] = next;
}
