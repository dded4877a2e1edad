// Casts a global pointer to a struct pointer with no address space, which makes it private. NVIDIA builds the kernel
// and then faults; other drivers refuse to build it.
//
//   cc -g address_space_cast.c -lOpenCL -o address_space_cast && clsan ./address_space_cast

#include "example.h"

enum { COUNT = 1000 };

// The cure is `global const Span* spans = (global const Span*)ends`.
static const char* source =
    "typedef struct { float from, to; } Span;\n"
    "kernel void lengths(global const float* ends, global float* results) {\n"
    "  size_t i = get_global_id(0);\n"
    "  const Span* spans = (const Span*)ends;\n"
    "  results[i] = spans[i].to - spans[i].from;\n"
    "}\n";

int main(void) {
  static float ends[COUNT][2];
  static float results[COUNT];
  for (int i = 0; i < COUNT; ++i) ends[i][1] = (float)i;

  const Example example = example_open(source, "lengths");
  cl_mem in = example_buffer(example, 0, ends, sizeof ends);
  cl_mem out = example_buffer(example, 1, results, sizeof results);
  example_run(example, COUNT, out, results);
  printf("span 10 is %g long\n", results[10]);

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  example_close(example);
  return EXIT_SUCCESS;
}
