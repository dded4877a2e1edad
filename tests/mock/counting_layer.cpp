// A second layer, to load beside clsan. At exit it prints how many launches passed through it.

#include <CL/cl_layer.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>

namespace {

cl_icd_dispatch next;
cl_icd_dispatch own;
std::atomic<bool> initialised = false;
std::atomic<unsigned> launches = 0;

[[gnu::destructor]] void print_count() {
  if (initialised) std::fprintf(stderr, "counting layer: %u launches\n", launches.load());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void* value,
                                                                size_t* size) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof version)) return CL_INVALID_VALUE;
  if (value) std::memcpy(value, &version, sizeof version);
  if (size) *size = sizeof version;
  return CL_SUCCESS;
}

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch* target,
                                                             cl_uint* entries_used, const cl_icd_dispatch** table) {
  *entries_used = std::min<cl_uint>(entries, sizeof next / sizeof(void*));
  std::memcpy(&next, target, *entries_used * sizeof(void*));
  own = next;
  own.clEnqueueNDRangeKernel = [](auto... parameters) {
    ++launches;
    return next.clEnqueueNDRangeKernel(parameters...);
  };
  *table = &own;
  initialised = true;
  return CL_SUCCESS;
}
