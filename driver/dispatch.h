#pragma once

#include <CL/cl_icd.h>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace clsan {

/// The entry points below clsan: the next layer's, or the driver's.
inline cl_icd_dispatch& driver() {
  static constinit cl_icd_dispatch table{};
  return table;
}

/// The entry points of the driver itself, past all layers. Each of its objects starts with a pointer to them.
inline const cl_icd_dispatch& functions_of(const void* object) {
  return **static_cast<const cl_icd_dispatch* const*>(object);
}

struct Release {
  void operator()(cl_context handle) const { driver().clReleaseContext(handle); }
  void operator()(cl_command_queue handle) const { driver().clReleaseCommandQueue(handle); }
  void operator()(cl_mem handle) const { driver().clReleaseMemObject(handle); }
  void operator()(cl_program handle) const { driver().clReleaseProgram(handle); }
  void operator()(cl_kernel handle) const { driver().clReleaseKernel(handle); }
  void operator()(cl_event handle) const { driver().clReleaseEvent(handle); }
};

/// A reference that belongs to clsan.
template <typename Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

inline Owned<cl_event> share(cl_event event) {
  return Owned<cl_event>{event && driver().clRetainEvent(event) == CL_SUCCESS ? event : nullptr};
}

/// The answer of a clGet*Info function, or zero when it has none.
template <typename Value, typename Function, typename... Keys>
Value query(Function function, Keys... keys) {
  Value value{};
  return function(keys..., sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <typename Value, typename Function, typename... Keys>
std::vector<Value> query_list(Function function, Keys... keys) {
  size_t bytes = 0;
  if (function(keys..., 0, nullptr, &bytes) != CL_SUCCESS) return {};
  std::vector<Value> values(bytes / sizeof(Value));
  if (values.empty() || function(keys..., bytes, values.data(), nullptr) != CL_SUCCESS) return {};
  return values;
}

template <typename Function, typename... Keys>
std::string query_text(Function function, Keys... keys) {
  std::vector<char> text = query_list<char>(function, keys...);
  text.push_back('\0');
  return text.data();
}

}  // namespace clsan
