#pragma once

#include <CL/cl.h>

#include <cstring>

namespace clsan::interceptors {

/// The last three parameters of every clGet*Info function.
struct Answer {
  [[nodiscard]] cl_int with_bytes(const void* bytes, size_t length) const {
    if (value && size < length) return CL_INVALID_VALUE;
    if (value && length > 0) std::memcpy(value, bytes, length);
    if (size_ret) *size_ret = length;
    return CL_SUCCESS;
  }

  template <typename Value>
  [[nodiscard]] cl_int with(const Value& answer) const {
    return with_bytes(&answer, sizeof answer);
  }

  size_t size;
  void* value;
  size_t* size_ret;
};

template <typename Result>
Result* failure(cl_int status, cl_int* out) {
  if (out) *out = status;
  return nullptr;
}

}  // namespace clsan::interceptors
