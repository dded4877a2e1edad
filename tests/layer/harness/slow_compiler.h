#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "harness/run.h"

namespace clsan::testing {

/// The NVIDIA mock, with the layer that marks and holds up builds below clsan. No twin is cached or waited for, unless
/// `options` say so. `between` lists other layers, each with a colon after it.
inline Conditions above_slow_compiler(Environment environment, std::vector<std::string> options = {},
                                      const std::string& between = "") {
  environment["OPENCL_LAYERS"] =
      built("tests/mock/libclsan_slow_compiler_layer.so:") + between + built("lib/libclsan.so");
  options.insert(options.begin(), {"cache-size=0", "wait-for-twins=0"});
  return {.device = Device::nvidia_mock, .wrapping = Wrapping::layer, .options = options, .environment = environment};
}

inline void await_file(const char* name) {
  while (!std::filesystem::exists(name)) std::this_thread::sleep_for(std::chrono::milliseconds{5});
}

}  // namespace clsan::testing
