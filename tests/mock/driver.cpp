#include "driver.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <string_view>

namespace clsan::mock {
namespace {

cl_icd_dispatch unpatched;

bool make_writable(cl_icd_dispatch* table) {
  const auto address = reinterpret_cast<std::uintptr_t>(table);
  const std::uintptr_t into_page = address % static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  return mprotect(reinterpret_cast<char*>(table) - into_page, into_page + sizeof *table, PROT_READ | PROT_WRITE) == 0;
}

cl_platform_id take_over_pocl() {
  void* library = dlopen("libpocl.so.2", RTLD_NOW | RTLD_LOCAL);
  if (!library) {
    std::fprintf(stderr, "mock driver: %s\n", dlerror());
    return nullptr;
  }
  const auto find = reinterpret_cast<void* (*)(const char*)>(dlsym(library, "clGetExtensionFunctionAddress"));
  const auto list_platforms = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find("clIcdGetPlatformIDsKHR"));
  cl_platform_id platform = nullptr;
  if (list_platforms(1, &platform, nullptr) != CL_SUCCESS) return nullptr;

  // Every object of an ICD starts with a pointer to its dispatch table, and PoCL's objects all share one.
  auto* table = *reinterpret_cast<cl_icd_dispatch**>(platform);
  if (!make_writable(table)) return nullptr;
  unpatched = *table;
  patch_identity(*table);
  patch_extensions(*table);
  patch_memory(*table);
  patch_late_uploads(*table);
  patch_programs(*table);
  patch_miscompilation(*table);
  patch_order(*table);
  patch_processes(*table);
  patch_sub_groups(*table);
  patch_arguments(*table);
  patch_leniency(*table);
  patch_faults(*table);
  return platform;
}

cl_int get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static cl_platform_id platform = take_over_pocl();
  if (count) *count = platform ? 1 : 0;
  if (!platform) return CL_PLATFORM_NOT_FOUND_KHR;
  if (platforms && capacity > 0) platforms[0] = platform;
  return CL_SUCCESS;
}

cl_int dispatch_platform_info(cl_platform_id platform, cl_platform_info name, size_t capacity, void* value,
                              size_t* size) {
  return (*reinterpret_cast<cl_icd_dispatch**>(platform))->clGetPlatformInfo(platform, name, capacity, value, size);
}

}  // namespace

const cl_icd_dispatch& pocl() { return unpatched; }

}  // namespace clsan::mock

extern "C" [[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* function) {
  const std::string_view name = function;
  if (name == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(clsan::mock::get_platforms);
  if (name == "clGetPlatformInfo") return reinterpret_cast<void*>(clsan::mock::dispatch_platform_info);
  return nullptr;
}
