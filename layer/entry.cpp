// What ICD loaders call. ocl-icd and older Khronos loaders use clInitLayer; newer ones the other two.

#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "driver/dispatch.h"
#include "interceptors/answer.h"
#include "interceptors/install.h"
#include "layer/dispatch_table.h"
#include "layer/original_loader.h"
#include "layer/process.h"
#include "report/attempt.h"
#include "support/text.h"

#define CLSAN_EXPORT extern "C" [[gnu::visibility("default")]]

namespace {

using namespace clsan;

constexpr int kBadSetUp = 2;

constinit cl_icd_dispatch hooks{};
constinit bool attached = false;

/// A library that is handed its OpenCL objects never starts its own loader, which therefore never loads the layer.
void mention_common_loader() {
  if (!layer::is_forked_child() && layer::is_linked_to_common_loader()) report::gap(report::Gap::second_loader);
}

void connect_to_loader(const void* caller, cl_icd_dispatch& below) {
  Dl_info loader{};
  if (dladdr(caller, &loader) == 0) return;
  // ocl-icd tells layers nothing when the program closes it, and clsan calls it from callbacks and at exit.
  dlopen(loader.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  if (const auto original = layer::original_loader(loader.dli_fname); !original.empty()) {
    layer::route_through(original, below);
  }
  const bool is_bundled = std::filesystem::path(loader.dli_fname).filename().string().starts_with("libOpenCL-");
  if (is_bundled) std::ignore = std::atexit(mention_common_loader);
  // The program must not find an error of clsan's there.
  dlerror();
}

/// `caller` is an address in the loader. The table need not lie there, as it may be another layer's.
cl_int attach(const void* caller, cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_ret,
              const cl_icd_dispatch** table_ret) noexcept {
  if (!target || !entries_ret || !table_ret) return CL_INVALID_VALUE;
  // There is one record of the driver, so a second loader in the process goes without the layer.
  if (attached || entries < layer::kFewestEntries) {
    report::gap(report::Gap::second_loader);
    return CL_INVALID_VALUE;
  }
  try {
    layer::start_process();
    interceptors::install_checks();
  } catch (const std::exception& error) {
    std::ignore = std::fprintf(stderr, "clsan: %s\n", printable(error.what()).c_str());
    _exit(kBadSetUp);
  }
  attached = true;
  driver() = layer::complete_table(target, entries);
  report::attempt([&] { connect_to_loader(caller, driver()); });
  hooks = driver();
  interceptors::install(hooks);
  *entries_ret = std::min(entries, layer::kEntries);
  *table_ret = &hooks;
  return CL_SUCCESS;
}

}  // namespace

CLSAN_EXPORT cl_int CL_API_CALL clGetLayerInfo(cl_layer_info name, size_t size, void* value, size_t* size_ret) {
  const interceptors::Answer answer{size, value, size_ret};
  if (name == CL_LAYER_API_VERSION) return answer.with(cl_layer_api_version{CL_LAYER_API_VERSION_100});
  if (name == CL_LAYER_NAME) return answer.with("clsan");
  return CL_INVALID_VALUE;
}

CLSAN_EXPORT cl_int CL_API_CALL clInitLayer(cl_uint entries, const cl_icd_dispatch* target, cl_uint* entries_ret,
                                            const cl_icd_dispatch** table_ret) {
  return attach(__builtin_return_address(0), entries, target, entries_ret, table_ret);
}

CLSAN_EXPORT cl_int CL_API_CALL clInitLayerWithProperties(cl_uint entries, const cl_icd_dispatch* target,
                                                          cl_uint* entries_ret, const cl_icd_dispatch** table_ret,
                                                          const cl_properties* /*properties*/) {
  return attach(__builtin_return_address(0), entries, target, entries_ret, table_ret);
}

CLSAN_EXPORT cl_int CL_API_CALL clDeinitLayer() {
  layer::leave_driver();
  attached = false;
  return CL_SUCCESS;
}
