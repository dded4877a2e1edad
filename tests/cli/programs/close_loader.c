// Opens the loader and closes it. Then it opens it again, overflows a buffer, and closes it with nothing released.
#include <CL/cl.h>
#include <dlfcn.h>

static void* loader;
#define CL(name) ((__typeof__(name)*)dlsym(loader, #name))

static cl_platform_id open_platform(void) {
  cl_platform_id platform = NULL;
  loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  CL(clGetPlatformIDs)(1, &platform, NULL);
  return platform;
}

int main(void) {
  open_platform();
  dlclose(loader);

  cl_device_id device = NULL;
  cl_platform_id platform = open_platform();
  CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, NULL);
  const char* source = "kernel void fill(global int* cells) { cells[cells[0]] = 1; }";
  cl_program program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
  CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL);
  cl_kernel kernel = CL(clCreateKernel)(program, "fill", NULL);
  cl_int cells[4] = {4};
  cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof cells, cells, NULL);
  CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer);
  // The launch is left to the layer's work at exit, which calls the loader.
  const cl_int status = CL(clEnqueueTask)(queue, kernel, 0, NULL, NULL);
  dlclose(loader);
  return status != CL_SUCCESS;
}
