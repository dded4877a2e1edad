// Finds drivers as the CUDA toolkit's loader does: those in OCL_ICD_FILENAMES, then those in the folder
// OCL_ICD_VENDORS, unsorted. It ignores layers, and has only the functions that take a platform or need none.
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kMost = 8 };
static cl_platform_id platforms[kMost];
static cl_uint platform_count;

static const cl_icd_dispatch* table_of(const void* object) { return *(cl_icd_dispatch* const*)object; }

static void add_driver(const char* name) {
  void* driver = dlopen(name, RTLD_NOW);
  if (!driver || platform_count == kMost) return;
  void* (*find)(const char*) = dlsym(driver, "clGetExtensionFunctionAddress");
  cl_int (*list)(cl_uint, cl_platform_id*, cl_uint*) = find("clIcdGetPlatformIDsKHR");
  cl_platform_id platform = NULL;
  if (list(1, &platform, NULL) != CL_SUCCESS) return;
  for (cl_uint known = 0; known < platform_count; ++known) {
    if (platforms[known] == platform) return;
  }
  platforms[platform_count++] = platform;
}

static void find_drivers(void) {
  if (platform_count > 0) return;
  char text[4096];
  snprintf(text, sizeof text, "%s", getenv("OCL_ICD_FILENAMES") ? getenv("OCL_ICD_FILENAMES") : "");
  for (char *rest = text, *name; (name = strtok_r(rest, ":", &rest));) add_driver(name);

  glob_t files = {0};
  snprintf(text, sizeof text, "%s/*.icd",
           getenv("OCL_ICD_VENDORS") ? getenv("OCL_ICD_VENDORS") : "/etc/OpenCL/vendors");
  glob(text, 0, NULL, &files);
  for (size_t index = 0; index < files.gl_pathc; ++index) {
    FILE* file = fopen(files.gl_pathv[index], "r");
    if (fscanf(file, "%4095[^\n]", text) == 1) add_driver(text);
    fclose(file);
  }
  globfree(&files);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id* found, cl_uint* count) {
  find_drivers();
  for (cl_uint index = 0; index < capacity && index < platform_count; ++index) found[index] = platforms[index];
  if (count) *count = platform_count;
  return platform_count > 0 ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value, size_t* size) {
  if (!platform) platform = platforms[0];
  return table_of(platform)->clGetPlatformInfo(platform, name, capacity, value, size);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                      cl_uint* count) {
  return table_of(platform)->clGetDeviceIDs(platform, type, capacity, devices, count);
}

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count, const cl_device_id* devices,
                           void (*notify)(const char*, const void*, size_t, void*), void* data, cl_int* status) {
  return table_of(devices[0])->clCreateContext(properties, count, devices, notify, data, status);
}
