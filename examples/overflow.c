// Squares 1000 numbers with 1024 work-items. The answer is right and every call succeeds, but the last 24 work-items
// write past the end of the buffer.
//
//   cc -g overflow.c -lOpenCL -o overflow && clsan ./overflow

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, GROUP_SIZE = 64 };

// The cure is to pass the count, and to return early when i >= count.
static const char* source =
    "kernel void square(global float* squares) {\n"
    "  size_t i = get_global_id(0);\n"
    "  squares[i] = (float)(i * i);\n"
    "}\n";

static void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s: %d\n", call, status);
  exit(EXIT_FAILURE);
}

int main(void) {
  cl_platform_id platform = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  cl_device_id device = NULL;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  cl_int status = CL_SUCCESS;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");

  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "square", &status);
  check(status, "clCreateKernel");

  float squares[COUNT];
  cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, NULL, &status);
  check(status, "clCreateBuffer");
  check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer), "clSetKernelArg");

  // The global size has to be a multiple of the local size, so it is rounded up.
  const size_t local = GROUP_SIZE;
  const size_t global = (COUNT + local - 1) / local * local;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "clEnqueueNDRangeKernel");
  check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL), "clEnqueueReadBuffer");
  printf("%d squared is %.0f\n", COUNT - 1, squares[COUNT - 1]);

  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  return EXIT_SUCCESS;
}
