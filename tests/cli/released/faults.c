// Has faults of several kinds, and a kernel that draws a note. The log beside this file gives its line numbers.
#include "example.h"

static const char* source =
    "kernel void fill(global float* cells) {\n"
    "  cells[get_global_id(0)] = 1;\n"
    "}\n"
    "kernel void share(global float* total) {\n"
    "  *total = get_global_id(0);\n"
    "}\n"
    "kernel void follow(global ulong* address) {\n"
    "  if (*address) *(global int*)*address = 0;\n"
    "}\n";

static void launch(Example example, const char* name, cl_mem buffer, size_t work_items) {
  cl_int status = CL_SUCCESS;
  cl_kernel kernel = clCreateKernel(example.program, name, &status);
  check(status, "clCreateKernel");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");
  check(clEnqueueNDRangeKernel(example.queue, kernel, 1, NULL, &work_items, NULL, 0, NULL, NULL), name);
  check(clFinish(example.queue), "clFinish");
  clReleaseKernel(kernel);
}

int main(void) {
  const Example example = example_open(source, "fill");
  float cells[5] = {0};
  cl_mem leaked = example_buffer(example, 0, cells, 4 * sizeof(float));
  launch(example, "follow", leaked, 1);
  for (int round = 0; round < 3; ++round) launch(example, "fill", leaked, 5);
  launch(example, "share", leaked, 2);
  clEnqueueReadBuffer(example.queue, leaked, CL_TRUE, 0, sizeof cells, cells, 0, NULL, NULL);
  example_close(example);
  return EXIT_SUCCESS;
}
