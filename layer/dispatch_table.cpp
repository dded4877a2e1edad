#include "layer/dispatch_table.h"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "interceptors/hook.h"
#include "layer/functions.h"

namespace clsan::layer {
namespace {

template <typename Result, typename... Parameters>
void fill_if_missing(Result(CL_API_CALL*& entry)(Parameters...)) {
  if (entry != nullptr) return;
  entry = [](Parameters... arguments) {
    return interceptors::detail::fail<Result>(CL_INVALID_OPERATION, arguments...);
  };
}

template <typename Function>
void take_if_exported(void* library, const char* name, Function& entry) {
  if (void* function = dlsym(library, name)) entry = reinterpret_cast<Function>(function);
}

}  // namespace

cl_icd_dispatch complete_table(const cl_icd_dispatch* table, cl_uint entries) {
  cl_icd_dispatch copy{};
  std::memcpy(&copy, table, std::min(entries, kEntries) * sizeof(void*));
#define CLSAN_FILL(name) fill_if_missing(copy.name);
  CLSAN_FOR_EACH_FUNCTION(CLSAN_FILL)
  return copy;
}

void route_through(const std::filesystem::path& loader, cl_icd_dispatch& table) {
  void* library = dlopen(loader.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr || dlsym(library, "clCreateContext") == nullptr) return;
#define CLSAN_TAKE(name) take_if_exported(library, #name, table.name);
  CLSAN_FOR_EACH_FUNCTION(CLSAN_TAKE)
}

}  // namespace clsan::layer
