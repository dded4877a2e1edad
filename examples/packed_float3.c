// Packs each point in 12 bytes, where a float3 takes 16. Every call succeeds, and the numbers are wrong.
//
//   cc -g packed_float3.c -lOpenCL -o packed_float3 && clsan ./packed_float3

#include "example.h"

enum { COUNT = 1000 };

// The cure is an array of cl_float3, or a float pointer and vload3.
static const char* source =
    "kernel void heights(global const float3* points, global float* results) {\n"
    "  size_t i = get_global_id(0);\n"
    "  results[i] = points[i].z;\n"
    "}\n";

int main(void) {
  static float points[COUNT][3];
  static float results[COUNT];
  for (int i = 0; i < COUNT; ++i) points[i][2] = (float)i;

  const Example example = example_open(source, "heights");
  cl_mem in = example_buffer(example, 0, points, sizeof points);
  cl_mem out = example_buffer(example, 1, results, sizeof results);
  example_run(example, COUNT, out, results);
  printf("point 10 is at height %g\n", results[10]);

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  example_close(example);
  return EXIT_SUCCESS;
}
