// Correct kernels whose barriers lie in loops and branches, where drivers' compilers are most likely to mishandle a twin.
// Each work-group adds up its part of `in`. The reductions count it n times; in the last kernel only n groups do so.

int sum_of_group(local int* tile, int value) {
  const uint l = get_local_id(0);
  tile[l] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (l < stride) tile[l] += tile[l + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  const int sum = tile[0];
  barrier(CLK_LOCAL_MEM_FENCE);
  return sum;
}

kernel void reduction(global const int* in, global int* sums, local int* tile, int n) {
  const int l = get_local_id(0);
  tile[l] = n * in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    if (l < stride) tile[l] += tile[l + stride];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (l == 0) sums[get_group_id(0)] = tile[0];
}

kernel void reduction_with_barrier_first(global const int* in, global int* sums, local int* tile, int n) {
  const uint l = get_local_id(0);
  tile[l] = n * in[get_global_id(0)];
  for (uint stride = get_local_size(0) / 2; stride > 0; stride /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < stride) tile[l] += tile[l + stride];
  }
  if (l == 0) sums[get_group_id(0)] = tile[0];
}

kernel void reduction_in_a_loop(global const int* in, global int* sums, local int* tile, int n) {
  int total = 0;
  for (int round = 0; round < n; ++round) total += sum_of_group(tile, in[get_global_id(0)]);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = total;
}

kernel void skipped_barrier(global const int* in, global int* sums, local int* tile, int n) {
  if (get_group_id(0) >= n) return;
  const int sum = sum_of_group(tile, in[get_global_id(0)]);
  if (get_local_id(0) == 0) sums[get_group_id(0)] = sum;
}
