// Prints the platforms' names in order, and then that of the default platform.
#include <CL/cl.h>
#include <stdio.h>

static void print_name(cl_platform_id platform) {
  char name[256] = "";
  clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
  puts(name);
}

int main(void) {
  cl_platform_id platforms[8];
  cl_uint count = 0;
  if (clGetPlatformIDs(8, platforms, &count) != CL_SUCCESS) return 1;
  for (cl_uint index = 0; index < count; ++index) print_name(platforms[index]);
  print_name(NULL);
}
