// A precise twin: bounds follow a pointer into a variable and a helper, and an index that is proven gets no check.
float first(global const float* row) { return *row; }

kernel void rows(global float* out, global const float* in, int width) {
  float sums[4];
  global const float* row = in + get_global_id(0) * width;
  for (int k = 0; k < 4; k++) sums[k] = first(row + k);
  *out = sums[width];
}
