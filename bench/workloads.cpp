#include "workloads.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "device.h"
#include "libraries.h"

namespace clsan::bench {
namespace {

constexpr std::size_t kKibi = 1024;
constexpr std::size_t kMebi = kKibi * kKibi;
constexpr std::size_t kTinySize = 256;
// clsan checks the first 256 launches of each kernel one by one.
constexpr std::size_t kLaunchesToSteadyState = 300;
constexpr std::size_t kShortWarmUp = 3;
constexpr cl_uint kBuffersOfAdvance = 4;

cl::Buffer tiny_buffer(const Device& device) { return device.filled<cl_uint>(kTinySize, 0); }

template <typename... Arguments>
std::function<void()> launcher(const Device& device, const char* name, const cl::NDRange& global,
                               const cl::NDRange& local, const Arguments&... arguments) {
  cl::Kernel kernel(device.program, name);
  cl_uint index = 0;
  (kernel.setArg(index++, arguments), ...);
  // The arguments are captured because a kernel does not keep its buffers alive.
  return [&device, kernel, global, local, kept = std::tuple{arguments...}] {
    device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, global, local);
  };
}

std::function<void()> tiny_launcher(const Device& device, const char* name, const cl::Buffer& values) {
  return launcher(device, name, kTinySize, cl::NullRange, values);
}

Job large(const Device& device, std::function<void()> launch) {
  return {std::move(launch), device.warm_up_of_large_launches()};
}

bool is_small() { return std::getenv(kSmallVariable) != nullptr; }

std::size_t floats_that_fit(const Device& device, std::size_t wanted) {
  if (is_small()) return 64 * kKibi;
  // Two processes share the device, and the very largest allocation has no room for red zones.
  while (wanted * sizeof(float) > device.device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>() / 4) wanted /= 2;
  return wanted;
}

/// Two kernels that undo each other's work.
struct Pair {
  const char* up;
  const char* down;
};
constexpr Pair kPlain{"increment", "decrement"};
constexpr Pair kIndirect{"raise", "lower"};

template <const Pair& Kernels>
Job repeated(const Device& device) {
  return {tiny_launcher(device, Kernels.up, tiny_buffer(device)), kLaunchesToSteadyState};
}

template <const Pair& Kernels, bool SharesBuffer>
Job alternating(const Device& device) {
  const cl::Buffer first = tiny_buffer(device);
  const std::array launches{tiny_launcher(device, Kernels.up, first),
                            tiny_launcher(device, Kernels.down, SharesBuffer ? first : tiny_buffer(device))};
  return {[launches, turn = std::size_t{0}]() mutable { launches[turn++ % launches.size()](); },
          launches.size() * kLaunchesToSteadyState};
}

template <const Pair& Kernels>
Job waited(const Device& device) {
  const auto step = [&device, launch = repeated<Kernels>(device).step] {
    launch();
    device.queue.finish();
  };
  return {step, kLaunchesToSteadyState};
}

Job changing(const Device& device) {
  cl::Kernel kernel(device.build("ADVANCE(advance)"), "advance");
  const cl::Buffer values = tiny_buffer(device);
  for (cl_uint index = 0; index < kBuffersOfAdvance; ++index) kernel.setArg(index, values);
  kernel.setArg(kBuffersOfAdvance, cl_float4{});
  const auto step = [&device, kernel, values, time = cl_uint{0}]() mutable {
    kernel.setArg(kBuffersOfAdvance + 1, ++time);
    device.queue.enqueueNDRangeKernel(kernel, cl::NullRange, kTinySize);
  };
  return {step, kLaunchesToSteadyState};
}

/// A time step as OpenMM makes it. Many kernels share buffers, and have all their arguments set before each launch.
/// Some run in a second queue, and the host waits for a small read.
class Simulation {
 public:
  explicit Simulation(const Device& device) : main_(device.queue), side_(device.context, device.device) {
    for (cl::Buffer& buffer : buffers_) buffer = tiny_buffer(device);
    const auto name = [](std::size_t number) { return "advance_" + std::to_string(number); };
    std::string source;
    for (std::size_t number = 0; number < kKernels; ++number) source += "ADVANCE(" + name(number) + ")\n";
    const cl::Program program = device.build(source);
    for (std::size_t number = 0; number < kKernels; ++number)
      kernels_.at(number) = cl::Kernel(program, name(number).c_str());
  }

  void step() {
    launch(main_, 0, kFork);
    order(main_, side_);
    cl::Event read;
    main_.enqueueReadBuffer(buffers_.front(), CL_FALSE, 0, sizeof count_, &count_, nullptr, &read);
    launch(side_, kFork, kFork + kOnTheSide);
    launch(main_, kFork + kOnTheSide, kJoin);
    read.wait();
    order(side_, main_);
    launch(main_, kJoin, kKernels);
  }

 private:
  static constexpr std::size_t kKernels = 28;
  static constexpr std::size_t kFork = 6;
  static constexpr std::size_t kOnTheSide = 10;
  static constexpr std::size_t kJoin = 20;

  static void order(const cl::CommandQueue& first, const cl::CommandQueue& second) {
    std::vector<cl::Event> done(1);
    first.enqueueMarkerWithWaitList(nullptr, done.data());
    first.flush();
    second.enqueueBarrierWithWaitList(&done);
  }

  /// Each kernel writes a buffer of its own, and reads those of the kernels before the fork.
  void launch(const cl::CommandQueue& queue, std::size_t begin, std::size_t end) {
    for (std::size_t number = begin; number < end; ++number) {
      cl::Kernel& kernel = kernels_.at(number);
      kernel.setArg(0, buffers_.at(number));
      for (cl_uint index = 1; index < kBuffersOfAdvance; ++index)
        kernel.setArg(index, buffers_.at((number + index) % kFork));
      kernel.setArg(kBuffersOfAdvance, cl_float4{});
      kernel.setArg(kBuffersOfAdvance + 1, cl_uint{0});
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, kTinySize);
    }
  }

  cl::CommandQueue main_;
  cl::CommandQueue side_;
  std::array<cl::Buffer, kKernels> buffers_;
  std::array<cl::Kernel, kKernels> kernels_;
  cl_uint count_ = 0;
};

Job simulation(const Device& device) {
  return {[own = std::make_shared<Simulation>(device)] { own->step(); }, kLaunchesToSteadyState};
}

Job axpy(const Device& device) {
  const std::size_t count = floats_that_fit(device, (device.is_gpu() ? 64 : 4) * kMebi);
  return large(device, launcher(device, "axpy", count, cl::NullRange, device.filled(count, 0.0F),
                                device.filled(count, 1.0F), 0.5F));
}

Job gather(const Device& device) {
  const std::size_t count = floats_that_fit(device, (device.is_gpu() ? 32 : 1) * kMebi);
  std::vector<cl_uint> indices(count);
  // The default seed gives both workers the same indices.
  std::ranges::generate(indices, [count, random = std::mt19937()]() mutable { return random() % count; });
  const cl::Buffer table(device.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, count * sizeof(cl_uint),
                         indices.data());
  return large(device, launcher(device, "gather", count, cl::NullRange, device.filled(count, 0.0F),
                                device.filled(count, 1.0F), table));
}

Job matmul(const Device& device) {
  const std::size_t side = is_small() ? 64 : (device.is_gpu() ? 1024 : 256);
  const auto matrix = [&] { return device.filled(side * side, 1.0F); };
  return large(device, launcher(device, "matmul", {side, side}, {kTile, kTile}, matrix(), matrix(), matrix(),
                                static_cast<cl_uint>(side)));
}

template <std::size_t Size>
Job create_and_release(const Device& device) {
  return {[&device] { const cl::Buffer buffer(device.context, CL_MEM_READ_WRITE, Size); }, kShortWarmUp};
}

/// From the source to the end of a first launch, as twins are built at the launch and so is PoCL's machine code.
template <bool IsNew>
Job build_and_launch(const Device& device) {
  const auto step = [&device, matrix = device.filled(kTile * kTile, 1.0F),
                     result = device.filled(kTile * kTile, 0.0F)] {
    const std::string number = std::to_string(IsNew ? std::random_device{}() : 0);
    cl::Kernel kernel(device.build("kernel void unique(global uint* out) { *out = " + number + "U; }"), "matmul");
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl_uint> run(kernel);
    cl::CommandQueue queue = device.queue;
    run({queue, cl::NDRange(kTile, kTile), cl::NDRange(kTile, kTile)}, result, matrix, matrix, kTile).wait();
  };
  return {step, 1};
}

constexpr auto kWorkloads = std::to_array<Workload>({
    {"tiny_repeated", repeated<kPlain>},
    {"tiny_alternating_one_buffer", alternating<kPlain, true>},
    {"tiny_alternating_two_buffers", alternating<kPlain, false>},
    {"tiny_waited", waited<kPlain>},
    {"indirect_repeated", repeated<kIndirect>},
    {"indirect_alternating", alternating<kIndirect, false>},
    {"indirect_waited", waited<kIndirect>},
    {"indirect_changing", changing},
    {"step_of_28_in_two_queues", simulation},
    {"axpy", axpy},
    {"gather", gather},
    {"matmul_tiled", matmul},
    {"clblast_gemm", clblast_gemm},
    {"clfft", clfft},
    {"build_first", build_and_launch<true>},
    {"build_cached", build_and_launch<false>},
    {"create_release_4KiB", create_and_release<4 * kKibi>},
    {"create_release_16MiB", create_and_release<16 * kMebi>},
});

}  // namespace

std::span<const Workload> workloads() { return kWorkloads; }

}  // namespace clsan::bench
