#pragma once

#include <CL/cl_ext.h>

#include <cstdlib>

#include "harness/session.h"

/// Calls to extension functions, for the programs under test. Each ends the program as unsupported if the platform
/// lacks the function.
namespace clsan::testing {

template <typename Function>
Function* look_up(const Session& cl, const char* name) {
  void* address = clGetExtensionFunctionAddressForPlatform(cl.platform, name);
  if (!address) std::exit(kUnsupported);
  return reinterpret_cast<Function*>(address);
}

/// The arguments must have the sizes of the function's parameters.
template <typename Result = cl_int, typename... Arguments>
Result call(const Session& cl, const char* name, Arguments... arguments) {
  return look_up<Result(Arguments...)>(cl, name)(arguments...);
}

enum class UsmKind : std::uint8_t { host, device, shared };

inline int* usm_ints(const Session& cl, UsmKind kind, size_t count, cl_uint alignment = 0) {
  const size_t size = count * sizeof(int);
  cl_int status = CL_INVALID_VALUE;
  int* pointer = kind == UsmKind::host
                     ? call<int*>(cl, "clHostMemAllocINTEL", cl.context, nullptr, size, alignment, &status)
                     : call<int*>(cl, kind == UsmKind::device ? "clDeviceMemAllocINTEL" : "clSharedMemAllocINTEL",
                                  cl.context, cl.device, nullptr, size, alignment, &status);
  must(status);
  return pointer;
}

inline cl_int usm_free(const Session& cl, void* pointer) {
  return call(cl, "clMemBlockingFreeINTEL", cl.context, pointer);
}

/// An argument for with().
struct UsmPointer {
  const Session& cl;
  const void* pointer;
};

inline cl_int set_argument(cl_kernel kernel, cl_uint index, const UsmPointer& usm) {
  return call(usm.cl, "clSetKernelArgMemPointerINTEL", kernel, index, usm.pointer);
}

}  // namespace clsan::testing
