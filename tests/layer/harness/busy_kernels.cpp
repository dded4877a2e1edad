#include "harness/busy_kernels.h"

#include <cstdlib>

namespace clsan::testing {

Result run_on_a_gpu(const Program& program, std::vector<std::string> options, Mode mode) {
  const bool has_platform = std::getenv("CLSAN_TEST_PLATFORM") != nullptr;
  return run({.device = has_platform ? Device::any : Device::nvidia_mock, .mode = mode, .options = std::move(options)},
             [&](Session& cl) {
               cl.need(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
               program(cl);
             });
}

void launch_until_lean_and_once_more(Session& cl, cl_kernel kernel, const Launch& launch, int armed) {
  for (int count = 0; count < kLaunchesUntilLean; ++count) cl.launch(with(kernel, 0), launch);
  cl.launch(with(kernel, armed), launch);
  cl.finish();
}

}  // namespace clsan::testing
