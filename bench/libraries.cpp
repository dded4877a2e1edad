#include "libraries.h"

#include <clFFT.h>
#include <clblast_c.h>

#include <memory>

#include "device.h"

namespace clsan::bench {
namespace {

void require(int status, const char* call) {
  if (status != 0) throw cl::Error(status, call);
}

}  // namespace

Job clblast_gemm(const Device& device) {
  const std::size_t side = device.is_gpu() ? 2048 : 256;
  const auto matrix = [&] { return device.filled(side * side, 1.0F); };
  const auto step = [&device, side, a = matrix(), b = matrix(), c = matrix()] {
    cl_command_queue queue = device.queue();
    require(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side, side, side, 1, a(), 0,
                         side, b(), 0, side, 0, c(), 0, side, &queue, nullptr),
            "CLBlastSgemm");
  };
  return {step, device.warm_up_of_large_launches()};
}

Job clfft(const Device& device) {
  constexpr std::size_t kPoints = 1024;
  const std::size_t batch = device.is_gpu() ? 16384 : 256;
  clfftSetupData setup;
  require(clfftInitSetupData(&setup), "clfftInitSetupData");
  require(clfftSetup(&setup), "clfftSetup");
  // clfftTeardown destroys the plan.
  const std::shared_ptr<clfftPlanHandle> plan(new clfftPlanHandle, [](const clfftPlanHandle* done) {
    clfftTeardown();
    delete done;
  });
  require(clfftCreateDefaultPlan(plan.get(), device.context(), CLFFT_1D, &kPoints), "clfftCreateDefaultPlan");
  require(clfftSetPlanBatchSize(*plan, batch), "clfftSetPlanBatchSize");
  const auto step = [&device, plan, values = device.filled(2 * kPoints * batch, 0.0F)] {
    cl_command_queue queue = device.queue();
    cl_mem memory = values();
    require(clfftEnqueueTransform(*plan, CLFFT_FORWARD, 1, &queue, 0, nullptr, nullptr, &memory, nullptr, nullptr),
            "clfftEnqueueTransform");
  };
  return {step, device.warm_up_of_large_launches()};
}

}  // namespace clsan::bench
