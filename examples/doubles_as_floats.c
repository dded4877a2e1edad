// Uploads doubles for a kernel that reads floats. Every call succeeds, and the numbers are wrong.
//
//   cc -g doubles_as_floats.c -lOpenCL -o doubles_as_floats && clsan ./doubles_as_floats

#include "example.h"

enum { COUNT = 1000 };

// The cure is an array of cl_float.
static const char* source =
    "kernel void halve(global const float* readings, global float* results) {\n"
    "  size_t i = get_global_id(0);\n"
    "  results[i] = 0.5f * readings[i];\n"
    "}\n";

int main(void) {
  static double readings[COUNT];
  static float results[COUNT];
  for (int i = 0; i < COUNT; ++i) readings[i] = 18.3 + i / 73.0;

  const Example example = example_open(source, "halve");
  cl_mem in = example_buffer(example, 0, readings, sizeof readings);
  cl_mem out = example_buffer(example, 1, results, sizeof results);
  example_run(example, COUNT, out, results);
  printf("half of reading 10 is %g\n", results[10]);

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  example_close(example);
  return EXIT_SUCCESS;
}
