#pragma once

#include <optional>
#include <string_view>

#include "report/finding.h"
#include "shadow/memory.h"

namespace clsan::api {

/// A call that frees SVM or USM.
struct Free {
  std::string_view call;
  bool takes_usm;
  cl_context context;
  const void* pointer;
};

/// `memory` is the live allocation that the pointer leads to, or null if there is none.
std::optional<report::Finding> invalid_free(const Free& free, const shadow::Memory* memory);

/// The function that frees this SVM or USM.
std::string_view free_function_for(const shadow::Memory& memory);

}  // namespace clsan::api
