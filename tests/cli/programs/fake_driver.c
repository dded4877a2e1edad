// A driver whose platform, called NAME, only claims to have GPUS devices. ocl-icd sorts platforms by that number.
#include <CL/cl_icd.h>
#include <string.h>

#ifdef NEEDS
extern int NEEDS;
int* const needed = &NEEDS;
#endif

static cl_int get_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value, size_t* size) {
  (void)platform;
  const char* text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : NAME;
  if (size) *size = strlen(text) + 1;
  if (value && capacity <= strlen(text)) return CL_INVALID_VALUE;
  if (value) strcpy(value, text);
  return CL_SUCCESS;
}

static cl_int count_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* devices,
                            cl_uint* count) {
  (void)platform, (void)capacity;
  if (devices || !(type & CL_DEVICE_TYPE_GPU)) return CL_DEVICE_NOT_FOUND;
  *count = GPUS;
  return CL_SUCCESS;
}

static cl_int list_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static cl_icd_dispatch table = {.clGetPlatformInfo = get_info, .clGetDeviceIDs = count_devices};
  static cl_icd_dispatch* platform = &table;
  if (capacity > 0) platforms[0] = (cl_platform_id)&platform;
  if (count) *count = 1;
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return list_platforms;
  return strcmp(name, "clGetPlatformInfo") == 0 ? get_info : NULL;
}
