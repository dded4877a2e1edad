// Declares a size_t parameter, which OpenCL forbids. Where the build fails, the program prints only a status.
//
//   cc -g size_t_parameter.c -lOpenCL -o size_t_parameter && clsan ./size_t_parameter

#include "example.h"

enum { COUNT = 1000 };

// The cure is a ulong, and a cl_ulong on the host.
static const char* source =
    "kernel void reverse(global const float* values, global float* results, size_t count) {\n"
    "  size_t i = get_global_id(0);\n"
    "  results[i] = values[count - 1 - i];\n"
    "}\n";

int main(void) {
  static float values[COUNT];
  static float results[COUNT];
  for (int i = 0; i < COUNT; ++i) values[i] = (float)i;

  const Example example = example_open(source, "reverse");
  cl_mem in = example_buffer(example, 0, values, sizeof values);
  cl_mem out = example_buffer(example, 1, results, sizeof results);
  const size_t count = COUNT;
  check(clSetKernelArg(example.kernel, 2, sizeof count, &count), "clSetKernelArg");
  example_run(example, COUNT, out, results);
  printf("value 10 is now %g\n", results[10]);

  clReleaseMemObject(in);
  clReleaseMemObject(out);
  example_close(example);
  return EXIT_SUCCESS;
}
