#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_int status;

#define CHECK(call) (status = (call), check(#call))
#define MAKE(type, variable, call) \
  type variable = call;            \
  check(#variable)

static inline void check(const char* call) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s gave %d\n", call, status);
  exit(1);
}

/* The first device with `part` in its name or its platform's. Without `part`, the one called `usual` or else any. */
static inline cl_device_id find_device(const char* part, const char* usual) {
  cl_platform_id platforms[16] = {0};
  cl_device_id found = NULL;
  clGetPlatformIDs(16, platforms, NULL);
  for (int p = 0; p < 16 && platforms[p]; ++p) {
    cl_device_id devices[64] = {0};
    char platform[1024] = "", name[1024] = "";
    clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, NULL);
    for (int d = 0; d < 64 && devices[d]; ++d) {
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      if (part ? strstr(name, part) || strstr(platform, part) : strcmp(name, usual) == 0) return devices[d];
      if (!part && !found) found = devices[d];
    }
  }
  status = found ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
  check("find_device");
  return found;
}

static inline void check_build(cl_program program, cl_device_id device) {
  static char text[1 << 16];
  if (status != CL_SUCCESS && program) {
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    fputs(text, stderr);
  }
  check("the build");
}

/* `size` bytes at `page_offset` in a page. They are zeros, but for `count` at `offset` from `bytes` or else a file. */
static inline char* load(size_t size, size_t page_offset, size_t offset, size_t count, const char* bytes,
                         const char* path) {
  char* data = calloc(size + 8192, 1);
  FILE* file = path ? fopen(path, "rb") : NULL;
  if (data) data += 4096 - (uintptr_t)data % 4096 + page_offset;
  if (data && bytes) memcpy(data + offset, bytes, count);
  if (!data || (path && (!file || fread(data + offset, 1, count, file) != count))) {
    perror(path ? path : "calloc");
    exit(1);
  }
  if (file) fclose(file);
  return data;
}

struct shared {
  uint64_t captured_at, size;
  char* pointer;
};

/* Makes the pointers in the data lead to this process's SVM. The table ends with a size of 0. */
static inline char* relocate(char* data, size_t size, const struct shared* table) {
  for (size_t at = 0; at + 8 <= size; at += 8) {
    uint64_t word;
    memcpy(&word, data + at, 8);
    const struct shared* nearest = NULL;
    for (const struct shared* svm = table; svm->size; ++svm) {
      if (word - svm->captured_at <= svm->size && (!nearest || svm->captured_at > nearest->captured_at)) nearest = svm;
    }
    if (nearest) word += (uintptr_t)nearest->pointer - nearest->captured_at;
    memcpy(data + at, &word, 8);
  }
  return data;
}

/* Prints a checksum, by which the results of two drivers or builds can be told apart. */
static inline void show(const char* name, const char* data, size_t size) {
  uint32_t hash = 2166136261U;
  for (size_t at = 0; at < size; ++at) hash = (hash ^ (unsigned char)data[at]) * 16777619U;
  printf("%s: checksum %08x\n", name, (unsigned)hash);
}
