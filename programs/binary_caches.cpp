#include "programs/binary_caches.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <random>

#include "compiler/client/cache.h"
#include "config/current.h"
#include "report/symbols/module.h"
#include "report/symbols/ownership.h"

namespace clsan::programs {
namespace {

struct Framework {
  std::string_view module;   ///< How the name of its executable or library begins, with or without "lib".
  std::string_view package;  ///< Or else the name of its Python package.
  /// False if it shows the version to its own users, or clears the binaries of other versions from its cache.
  bool takes_mark;
  std::string_view cure;
};

constexpr auto kFrameworks = std::to_array<Framework>({
    {"", "tinygrad", true, "Run tinygrad with CCACHE=0, which turns its cache of binaries off"},
    {"hashcat", "", true, "Delete hashcat's folder 'kernels', which is in ~/.cache/hashcat or beside the program"},
    {"_cl.", "", false, "If it is from PyOpenCL's cache, set PYOPENCL_NO_CACHE=1"},
    {"opencv_core", "", false, "Set OPENCV_OPENCL_CACHE_ENABLE=0, which turns OpenCV's cache off"},
    {"cv2.", "", false, "Set OPENCV_OPENCL_CACHE_ENABLE=0, which turns OpenCV's cache off"},
});

bool is_caller(const Framework& framework, report::Stack stack) {
  if (framework.module.empty()) {
    return !stack.script().empty() && report::is_in_package(stack.script().front().file, framework.package);
  }
  return std::ranges::any_of(stack.modules(), [&](const report::Module* module) {
    const std::string_view name = module ? report::base_name(module->path) : "";
    return name.substr(name.starts_with("lib") ? 3 : 0).starts_with(framework.module);
  });
}

const Framework* framework_behind(report::Stack stack) {
  const auto* found = std::ranges::find_if(kFrameworks, [&](const Framework& each) { return is_caller(each, stack); });
  return found == kFrameworks.end() ? nullptr : found;
}

/// Empty if there is no cache, as clsan then remembers the source of no binary.
std::string load_or_make_mark() {
  namespace cache = compiler::cache;
  const auto load = [] { return cache::load("mark", "driver", cache::Valid::across_upgrades); };
  if (auto known = load()) return *known;
  cache::store("mark", "driver", fmt::format(" clsan-{:08x}", std::random_device{}()), cache::Valid::across_upgrades);
  return load().value_or("");
}

const std::string& mark_of_cache() {
  static const std::string& mark = *new std::string{load_or_make_mark()};  // Programs may ask while they exit.
  return mark;
}

}  // namespace

std::string driver_mark() {
  if (!config::current().mark_driver) {
    if (config::current().mode == config::Mode::fast) return {};
    const Framework* framework = framework_behind(report::Stack::capture());
    if (!framework || !framework->takes_mark) return {};
  }
  return mark_of_cache();
}

std::string cure_for_unknown_binary(report::Stack created_at) {
  if (mark_of_cache().empty()) {
    return "clsan keeps a binary's source in its cache, so give it a cache-dir that it can write, and a cache-size "
           "above 0";
  }
  if (const Framework* framework = framework_behind(created_at)) return std::string{framework->cure};
  return config::current().mark_driver ? "If the program caches binaries, empty that cache once"
                                       : "If the program caches binaries, try --mark-driver, or empty that cache once";
}

}  // namespace clsan::programs
