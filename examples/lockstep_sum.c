// Adds up 256 numbers. The last steps have no barriers, which works only where 8 work-items run in step.

#include "example.h"

enum { COUNT = 256 };

static const char* SOURCE =
    "kernel void sum(global const float* values, global float* total) {\n"
    "  volatile local float part[256];\n"
    "  int i = get_local_id(0);\n"
    "  part[i] = values[i];\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  for (int step = 128; step >= 8; step /= 2) {\n"
    "    if (i < step) part[i] += part[i + step];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  }\n"
    "  if (i < 4) part[i] += part[i + 4];\n"
    "  if (i < 2) part[i] += part[i + 2];\n"
    "  if (i == 0) *total = part[0] + part[1];\n"
    "}\n";

int main(void) {
  float values[COUNT];
  for (int i = 0; i < COUNT; i++) values[i] = (float)i;
  float total = 0;

  Example example = example_open(SOURCE, "sum");
  cl_mem input = example_buffer(example, 0, values, sizeof values);
  cl_mem output = example_buffer(example, 1, &total, sizeof total);
  const size_t size = COUNT;
  check(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, NULL, &size, &size, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
  check(clEnqueueReadBuffer(example.queue, output, CL_TRUE, 0, sizeof total, &total, 0, NULL, NULL),
        "clEnqueueReadBuffer");
  printf("The sum is %.0f, and should be %d\n", total, COUNT * (COUNT - 1) / 2);

  clReleaseMemObject(input);
  clReleaseMemObject(output);
  example_close(example);
  return 0;
}
