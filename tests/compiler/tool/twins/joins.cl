// A precise twin for a CPU: the paths after a barrier join before the loop goes on.
kernel void rounds(global int* out, int n) {
  for (int k = 0; k < n; k++) {
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (k == 3) continue;
    out[k]++;
  }
}
