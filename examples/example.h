// The setting up that the examples share.

#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  cl_context context;
  cl_command_queue queue;
  cl_program program;
  cl_kernel kernel;
} Example;

static inline void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s: %d\n", call, status);
  exit(EXIT_FAILURE);
}

static inline Example example_open(const char* source, const char* kernel_name) {
  cl_platform_id platform = NULL;
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  cl_device_id device = NULL;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  Example example;
  cl_int status = CL_SUCCESS;
  example.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  example.queue = clCreateCommandQueue(example.context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  example.program = clCreateProgramWithSource(example.context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  check(clBuildProgram(example.program, 1, &device, "", NULL, NULL), "clBuildProgram");
  example.kernel = clCreateKernel(example.program, kernel_name, &status);
  check(status, "clCreateKernel");
  return example;
}

// Makes a buffer with a copy of the data, and passes it to the kernel.
static inline cl_mem example_buffer(Example example, cl_uint index, void* data, size_t size) {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(example.context, CL_MEM_COPY_HOST_PTR, size, data, &status);
  check(status, "clCreateBuffer");
  check(clSetKernelArg(example.kernel, index, sizeof(cl_mem), &buffer), "clSetKernelArg");
  return buffer;
}

// Launches the kernel, and reads one float for each work-item.
static inline void example_run(Example example, size_t count, cl_mem from, float* results) {
  check(clEnqueueNDRangeKernel(example.queue, example.kernel, 1, NULL, &count, NULL, 0, NULL, NULL),
        "clEnqueueNDRangeKernel");
  check(clEnqueueReadBuffer(example.queue, from, CL_TRUE, 0, count * sizeof *results, results, 0, NULL, NULL),
        "clEnqueueReadBuffer");
}

static inline void example_close(Example example) {
  clReleaseKernel(example.kernel);
  clReleaseProgram(example.program);
  clReleaseCommandQueue(example.queue);
  clReleaseContext(example.context);
}
