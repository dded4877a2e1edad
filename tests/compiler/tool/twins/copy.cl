// A precise twin: a load and a store, each behind its check.
kernel void copy(global float* out, global const float* in, int n) {
  int i = get_global_id(0);
  if (i < n)
    out[i] = in[i + 1];
}
