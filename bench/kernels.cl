kernel void increment(global uint* values) { values[get_global_id(0)] += 1; }

kernel void decrement(global uint* values) { values[get_global_id(0)] -= 1; }

// Their index depends on data, so the host cannot prove them safe.
kernel void raise(global uint* values) { values[get_global_id(0) + (values[get_global_id(0)] == INT_MAX)] += 2; }

kernel void lower(global uint* values) { values[get_global_id(0) + (values[get_global_id(0)] == INT_MAX)] -= 2; }

// A simulation has many kernels like this.
#define ADVANCE(name)                                                                                            \
  kernel void name(global uint* out, global const uint* a, global const uint* b, global const uint* c, float4 box, \
                   uint time) {                                                                                  \
    const size_t i = get_global_id(0);                                                                           \
    out[i + (a[i] == INT_MAX)] = (b[i] & c[i] & time) + (uint)box.x;                                             \
  }

kernel void axpy(global float* y, global const float* x, float a) {
  const size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void gather(global float* out, global const float* in, global const uint* indices) {
  const size_t i = get_global_id(0);
  out[i] = in[indices[i]];
}

kernel void matmul(global float* c, global const float* a, global const float* b, uint n) {
  local float a_tile[TILE][TILE];
  local float b_tile[TILE][TILE];
  const uint x = get_local_id(0);
  const uint y = get_local_id(1);
  const uint column = get_global_id(0);
  const uint row = get_global_id(1);

  float sum = 0;
  for (uint start = 0; start < n; start += TILE) {
    a_tile[y][x] = a[row * n + start + x];
    b_tile[y][x] = b[(start + y) * n + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < TILE; ++k) sum += a_tile[y][k] * b_tile[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  c[row * n + column] = sum;
}
