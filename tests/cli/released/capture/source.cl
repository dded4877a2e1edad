#include "one.h"
kernel void gather(global int* out, global const int* part, int value, read_only image2d_t image, sampler_t sampler,
                   global const ulong* chain, local int* tile, global int* none, global const int* fresh) {
  tile[0] = ONE + part[0] + value;
  if (none || fresh[1] == 12345) return;
  tile[0] += read_imagei(image, sampler, (int2)(5, 0)).x + *(global const int*)chain[0] + MORE;
  out[tile[0]] = 0;
}
