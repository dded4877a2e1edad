// The kernels that most tests launch. Sharing one source lets the driver's cache build it once.

kernel void fill(global int* out, int value) { out[get_global_id(0)] = value; }

kernel void increment(global int* values) { values[get_global_id(0)] += 1; }

kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)]; }

kernel void poke(global int* target, long index) { target[index] = 0; }

kernel void prod(global int* victim, long index) { victim[index] = 0; }

kernel void poke_byte(global uchar* bytes, long index, uchar value) { bytes[index] = value; }

kernel void poke_both(global int* first, long first_index, global int* second, long second_index) {
  first[first_index] = 0;
  second[second_index] = 0;
}

kernel void store_number(global ulong* out, ulong number) { out[0] = number; }

kernel void reverse_groups(global int* values, local int* scratch) {
  scratch[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

// Zero is never a byte of a red zone, so the stores above always show. This one lands 2^46 bytes away when `wild`.
kernel void scatter(global int* cells, int wild, int tag, float weight) {
  cells[get_global_id(0) + (wild ? 1L << 44 : 0)] = tag * weight;
}
