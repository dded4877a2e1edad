#pragma once

#include <CL/cl_icd.h>

#include <cstddef>
#include <cstring>
#include <string>

/// A driver that plays a discrete NVIDIA GPU. It patches PoCL's dispatch table, so kernels really run.
namespace clsan::mock {

/// PoCL's functions as they were before patching.
const cl_icd_dispatch& pocl();

void patch_identity(cl_icd_dispatch& table);
void patch_extensions(cl_icd_dispatch& table);
void patch_memory(cl_icd_dispatch& table);
void patch_late_uploads(cl_icd_dispatch& table);
void patch_order(cl_icd_dispatch& table);
void patch_processes(cl_icd_dispatch& table);
void patch_programs(cl_icd_dispatch& table);
void patch_miscompilation(cl_icd_dispatch& table);
void patch_sub_groups(cl_icd_dispatch& table);
void patch_arguments(cl_icd_dispatch& table);
void patch_leniency(cl_icd_dispatch& table);
/// Wraps whatever the table holds, so it comes last.
void patch_faults(cl_icd_dispatch& table);

cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags, size_t size, void* host_ptr,
                        cl_int* status);

constexpr cl_uint kBaseAlignment = 512;

/// The last three parameters of every clGet*Info function.
struct Reply {
  size_t capacity;
  void* value;
  size_t* size;

  cl_int bytes(const void* data, size_t length) const {
    if (value && capacity < length) return CL_INVALID_VALUE;
    if (value) std::memcpy(value, data, length);
    if (size) *size = length;
    return CL_SUCCESS;
  }
  cl_int text(const std::string& data) const { return bytes(data.c_str(), data.size() + 1); }
  template <typename T>
  cl_int with(T data) const {
    return bytes(&data, sizeof data);
  }
};

/// The answer to a query for a string; empty if the query fails.
template <typename Query, typename... Arguments>
std::string ask_text(Query query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
  std::string text(size, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

/// The result of a function that failed to create something.
inline std::nullptr_t refuse(cl_int* status, cl_int error) {
  if (status) *status = error;
  return nullptr;
}

}  // namespace clsan::mock
