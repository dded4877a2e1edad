#pragma once

#include <array>
#include <span>
#include <tuple>
#include <type_traits>

#include "checks/api/failed_calls.h"
#include "checks/api/failure_causes.h"
#include "shadow/call.h"

/// Describes a failed call for checks/api/failed_calls.h, from the types of its parameters.
namespace clsan::interceptors {

template <typename Type>
api::Operand operand([[maybe_unused]] Type argument) {
  using api::HandleType, api::kHandleType;
  if constexpr (kHandleType<Type> != HandleType::none) {
    return {kHandleType<Type>, argument};
  } else if constexpr (kHandleType<std::remove_pointer_t<Type>> != HandleType::none) {
    return {.type = kHandleType<std::remove_pointer_t<Type>>, .handle = argument, .is_output = true};
  } else {
    return {};
  }
}

inline bool has_failed(cl_int result, cl_int /*status*/) { return result != CL_SUCCESS; }
/// A failed link may give a program for the sake of its log, and PoCL gives a context that has no device.
inline bool has_failed(const void* result, cl_int status) {
  return !result || status == CL_LINK_PROGRAM_FAILURE || status == CL_DEVICE_NOT_FOUND;
}

/// Each overload picks the arguments that can explain one function's failure.
namespace causes {

using api::Cause;
using Table = cl_icd_dispatch;

template <auto Entry>
struct Of {
  cl_int status;
  void* result;
};

template <auto Entry, typename... Parameters>
Cause cause(Of<Entry> call, Parameters... arguments) {
  using Answer = std::tuple<size_t, void*, size_t*>;
  constexpr size_t kCount = sizeof...(Parameters);
  if constexpr (std::is_member_pointer_v<decltype(Entry)> && (kCount == 5 || kCount == 6)) {
    const std::tuple given{arguments...};
    const std::tuple last{std::get<kCount - 3>(given), std::get<kCount - 2>(given), std::get<kCount - 1>(given)};
    if constexpr (std::is_same_v<decltype(last), const Answer>) {
      const auto ask_for_size = [&]<size_t... Key>(std::index_sequence<Key...>) {
        size_t size = 0;
        return (driver().*Entry)(std::get<Key>(given)..., 0, nullptr, &size) == CL_SUCCESS ? size : 0;
      };
      if (call.status == CL_INVALID_VALUE) {
        return api::query_cause(std::get<kCount - 4>(given), std::get<0>(last),
                                ask_for_size(std::make_index_sequence<kCount - 3>{}));
      }
    }
  }
  return {};
}

inline Cause cause(Of<&Table::clGetDeviceIDs> call, cl_platform_id platform, cl_device_type type, auto...) {
  return api::device_cause(call.status, platform, type);
}
inline Cause cause(Of<&Table::clCreateContextFromType> call, const cl_context_properties* properties,
                   cl_device_type type, auto...) {
  return api::device_cause(call.status, api::platform_in(properties), type);
}
inline Cause cause(Of<&Table::clCreateCommandQueue> call, cl_context, cl_device_id device,
                   cl_command_queue_properties wanted, auto...) {
  return api::queue_cause(call.status, device, wanted);
}
inline Cause cause(Of<&Table::clCreateBuffer> call, cl_context context, cl_mem_flags flags, size_t size, void* host,
                   auto...) {
  return api::buffer_cause(call.status, context, flags, size, host);
}
inline Cause cause(Of<&Table::clCreateBufferWithProperties> call, cl_context context, const cl_mem_properties*,
                   cl_mem_flags flags, size_t size, void* host, auto...) {
  return api::buffer_cause(call.status, context, flags, size, host);
}
inline Cause cause(Of<&Table::clSVMAlloc>, cl_context context, cl_svm_mem_flags flags, size_t size, auto...) {
  return api::svm_cause(context, flags, size);
}
inline Cause cause(Of<&Table::clCreateSubBuffer> call, cl_mem buffer, cl_mem_flags, cl_buffer_create_type,
                   const void* region, auto...) {
  return api::sub_buffer_cause(call.status, buffer, static_cast<const cl_buffer_region*>(region));
}
inline Cause cause(Of<&Table::clCreateImage> call, cl_context context, cl_mem_flags, const cl_image_format* format,
                   const cl_image_desc* description, auto...) {
  return api::image_cause(call.status, context, format, description);
}
inline Cause cause(Of<&Table::clBuildProgram> call, cl_program program, cl_uint, const cl_device_id*,
                   const char* options, auto...) {
  return api::build_cause(call.status, program, options);
}
inline Cause cause(Of<&Table::clCompileProgram> call, cl_program program, cl_uint, const cl_device_id*,
                   const char* options, auto...) {
  return api::build_cause(call.status, program, options);
}
inline Cause cause(Of<&Table::clLinkProgram> call, cl_context, cl_uint, const cl_device_id*, const char* options,
                   auto...) {
  return api::build_cause(call.status, static_cast<cl_program>(call.result), options);
}
inline Cause cause(Of<&Table::clCreateKernel> call, cl_program program, const char* name, auto...) {
  return api::kernel_cause(call.status, program, name);
}
inline Cause cause(Of<&Table::clGetExtensionFunctionAddress>, const char* name) { return api::look_up_cause(name); }
inline Cause cause(Of<&Table::clGetExtensionFunctionAddressForPlatform>, cl_platform_id, const char* name) {
  return api::look_up_cause(name);
}

}  // namespace causes

/// `is_explained` says that the call has drawn a finding of its own.
template <auto Entry, typename Result, typename... Parameters>
[[gnu::cold, gnu::noinline]] void remember_failure(Result result, cl_int status, bool is_explained,
                                                   Parameters... arguments) noexcept try {
  causes::Of<Entry> call{status, nullptr};
  api::HandleType made = api::kHandleType<Result>;
  if constexpr (std::is_pointer_v<Result>) {
    call.result = result;
    constexpr bool kIsUsm = std::is_null_pointer_v<decltype(Entry)> && std::is_same_v<Result, void*>;
    if constexpr (kIsUsm || std::is_same_v<causes::Of<Entry>, causes::Of<&cl_icd_dispatch::clSVMAlloc>>)
      made = api::HandleType::svm;
  } else {
    call.status = result;
  }
  const std::array operands{operand(arguments)...};
  api::note_failure({call.status, operands, made, is_explained},
                    is_explained ? api::Cause{} : causes::cause(call, arguments...));
} catch (const std::exception&) {  // Out of memory. The program has its status all the same.
}

}  // namespace clsan::interceptors
