// A deep twin with a mandatory vote, a vote with a scope, and a vote on a deferred jump.
kernel void votes(int n) {
  int i = get_global_id(0);
  if (i < n) barrier(CLK_LOCAL_MEM_FENCE);
  if (i < 2 * n) {
    if (n > 1) barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i > n) return;
  barrier(CLK_LOCAL_MEM_FENCE);
}
