kernel void count(global int* cell) { atomic_inc(cell); }

kernel void add(global const int* from, global int* to) { to[get_global_id(0)] += from[get_global_id(0)]; }

kernel void poke(global int* cells, ulong index) { cells[index] = 7; }

kernel void hammer(global volatile int* cells, int first, int times) {
  for (int i = 0; i < times; ++i) cells[first + (i & 15)] = 0;
}

// It only reads, so launches on different queues need no order.
kernel void look(global const volatile int* cells) { (void)cells[get_global_id(0)]; }
