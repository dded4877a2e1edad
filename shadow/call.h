#pragma once

#include <CL/cl.h>

#include <cstring>
#include <optional>
#include <string_view>
#include <utility>

#include "driver/callback.h"
#include "report/attempt.h"

namespace clsan::interceptors {

/// The API call that this thread is in.
class Call {
 public:
  explicit Call(const char* called) : outer_(std::exchange(current, called)) {}
  Call(const Call&) = delete;
  ~Call() { current = outer_; }

  static std::string_view name() { return current; }

 private:
  static inline constinit thread_local const char* current = "";
  const char* outer_;
};

using shadow::in_callback;

/// Submits a finding about the current call with the caller's stack, and tells whether there was one.
inline bool report_here(std::optional<report::Finding> finding) {
  if (!finding) return false;
  report::attempt([&] {
    finding->stacks.insert(finding->stacks.begin(), {"called at", report::Stack::capture()});
    report::submit(*finding);
  });
  return true;
}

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
