#pragma once

#include <functional>

#include "checks/api/invalid_free.h"

/// The life of memory that the program knows by a pointer, which is SVM or USM.
namespace clsan::interceptors {

/// An allocation that the program has asked for.
struct PointerRequest {
  std::shared_ptr<shadow::Context> context;
  size_t size;
  cl_mem_flags flags;
  shadow::Usm usm = shadow::Usm::none;
};

/// Records what `padded` gives, or what `plain` does if that throws. Returns the program's pointer, or null.
void* allocate_pointer(const PointerRequest& request,
                       const std::function<std::shared_ptr<shadow::Allocation>()>& padded,
                       const std::function<void*()>& plain);

/// Checks the call and ends the allocation. Padded memory goes back to the driver only after its last scan, so for that
/// `in_driver` is not called. `before_end`, which may be empty, is called instead.
cl_int free_pointer(const api::Free& free, const std::function<cl_int()>& in_driver,
                    const std::function<void(const shadow::Memory&)>& before_end = {});

}  // namespace clsan::interceptors
