#include "report/symbols/sycl.h"

#include <algorithm>

#include "report/symbols/module.h"

namespace clsan::report {
namespace {

/// DPC++ reaches OpenCL through an adapter and a loader of its own.
bool is_sycl_library(std::string_view path) {
  constexpr std::string_view kPrefixes[] = {"libsycl.",      "libsycl-",    "libur_",
                                            "libpi_opencl.", "libacpp-rt.", "librt-backend-ocl."};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return base_name(path).starts_with(prefix); });
}

}  // namespace

void skip_sycl_frames(std::vector<Frame>& frames) {
  if (frames.empty() || !is_sycl_library(frames[0].module)) return;
  const auto own = std::ranges::find_if(frames, [](const Frame& frame) {
    return !is_sycl_library(frame.module) && frame.file.find("/include/sycl/") == std::string::npos &&
           frame.file.find("/include/c++/") == std::string::npos && !frame.function.starts_with("sycl::");
  });
  if (own != frames.end()) frames.erase(frames.begin(), own);
}

bool is_called_by_sycl(Stack stack) {
  const auto modules = stack.modules();
  const auto caller =
      std::ranges::find_if(modules, [](const Module* each) { return !each || !is_clsan_or_loader(*each); });
  return caller != modules.end() && *caller && is_sycl_library((*caller)->path);
}

}  // namespace clsan::report
