#include "layer.h"

#include <CL/cl_layer.h>

#include <algorithm>
#include <cstring>

namespace {

cl_icd_dispatch next;
cl_icd_dispatch own;

}  // namespace

const cl_icd_dispatch& clsan::mock::below() { return next; }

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
  clsan::mock::patch_layer(own);
  *table = &own;
  return CL_SUCCESS;
}
