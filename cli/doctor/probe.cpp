// The OpenCL program behind `clsan doctor`, which must outlive whatever a driver does.
//   clsan-probe               lists the devices
//   clsan-probe load FILE...  succeeds if the loader finds a platform, and these drivers can be loaded afterwards
//   clsan-probe overflow N    writes one element past a buffer on the Nth device
//   clsan-probe barriers N    runs the kernels of barriers.cl there, and checks their results

#include "cli/doctor/probe.h"

#include <dlfcn.h>
#include <unistd.h>

#include <CL/opencl.hpp>
#include <algorithm>
#include <bit>
#include <cstdio>
#include <numeric>
#include <span>
#include <string>
#include <vector>

namespace clsan::cli::probe {
namespace {

// The index comes from memory, so that only a check of the running kernel can find the fault.
constexpr const char* kSource = "kernel void planted(global int* cells) { cells[cells[0]] = 1; }";

constexpr const char* kBarrierSource =
#include "doctor/barriers.cl.inc"
    ;

std::vector<cl::Device> all_devices() {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> all;
  for (const cl::Platform& platform : platforms) {
    // One broken driver must not hide the others' devices.
    try {
      std::vector<cl::Device> devices;
      platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
      all.insert(all.end(), devices.begin(), devices.end());
    } catch (const cl::Error& error) {
      std::fprintf(stderr, "%s: %s returned %d\n", platform.getInfo<CL_PLATFORM_NAME>().c_str(), error.what(),
                   error.err());
    }
  }
  return all;
}

void list_devices() {
  for (const cl::Device& device : all_devices()) {
    const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
    std::printf("\n%s%s (%s, driver %s)\n", kDevicePrefix, device.getInfo<CL_DEVICE_NAME>().c_str(),
                platform.getInfo<CL_PLATFORM_NAME>().c_str(), device.getInfo<CL_DRIVER_VERSION>().c_str());
  }
}

bool drivers_load(std::span<const std::string> drivers) {
  cl_uint count = 0;
  if (clGetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return false;
  return std::ranges::all_of(drivers,
                             [](const std::string& driver) { return ::dlopen(driver.c_str(), RTLD_LAZY) != nullptr; });
}

void overflow(const cl::Device& device) {
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::Program program(context, kSource);
  program.build(device);
  cl::Kernel kernel(program, "planted");
  std::vector<cl_int> cells(kCells, kCells);
  const cl::Buffer buffer(context, CL_MEM_COPY_HOST_PTR, kCells * sizeof(cl_int), cells.data());
  kernel.setArg(0, buffer);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
  queue.finish();
}

/// Runs one kernel of barriers.cl, in which each work-group should count its part of the input that many times.
bool sums_are_right(cl::CommandQueue& queue, cl::Kernel kernel, cl_int n, const std::vector<int>& times) {
  const auto context = queue.getInfo<CL_QUEUE_CONTEXT>();
  const std::size_t limit = kernel.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(queue.getInfo<CL_QUEUE_DEVICE>());
  // More than a warp, so that the barriers matter on a GPU too.
  const std::size_t width = std::bit_floor(std::min<std::size_t>(limit, 128));
  std::vector<cl_int> input(times.size() * width);
  std::iota(input.begin(), input.end(), 1);
  std::vector<cl_int> sums(times.size());
  const cl::Buffer input_buffer(context, CL_MEM_COPY_HOST_PTR, input.size() * sizeof(cl_int), input.data());
  const cl::Buffer sum_buffer(context, CL_MEM_COPY_HOST_PTR, sums.size() * sizeof(cl_int), sums.data());
  kernel.setArg(0, input_buffer);
  kernel.setArg(1, sum_buffer);
  kernel.setArg(2, cl::Local(width * sizeof(cl_int)));
  kernel.setArg(3, n);
  queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(input.size()), cl::NDRange(width));
  queue.enqueueReadBuffer(sum_buffer, CL_TRUE, 0, sums.size() * sizeof(cl_int), sums.data());

  for (std::size_t group = 0; group < sums.size(); ++group) {
    const cl_int* part = &input[group * width];
    const cl_int expected = times[group] * std::accumulate(part, part + width, 0);
    if (sums[group] == expected) continue;
    std::fprintf(stderr, "kernel %s gave %d instead of %d in work-group %zu\n",
                 kernel.getInfo<CL_KERNEL_FUNCTION_NAME>().c_str(), sums[group], expected, group);
    return false;
  }
  return true;
}

bool barriers_work(const cl::Device& device) {
  const cl::Context context(device);
  cl::CommandQueue queue(context, device);
  const cl::Program program(context, kBarrierSource);
  program.build(device);
  return sums_are_right(queue, {program, "reduction"}, 2, {2, 2, 2}) &&
         sums_are_right(queue, {program, "reduction_with_barrier_first"}, 2, {2, 2, 2}) &&
         sums_are_right(queue, {program, "reduction_in_a_loop"}, 3, {3, 3, 3}) &&
         sums_are_right(queue, {program, "skipped_barrier"}, 2, {1, 1, 0});
}

int run(const std::vector<std::string>& words) {
  if (words.empty()) {
    list_devices();
  } else if (words[0] == kLoadDrivers) {
    return drivers_load(std::span(words).subspan(1)) ? 0 : 1;
  } else if (words.size() == 2 && words[0] == kOverflow) {
    overflow(all_devices().at(std::stoul(words[1])));
  } else if (words.size() == 2 && words[0] == kBarriers) {
    return barriers_work(all_devices().at(std::stoul(words[1]))) ? 0 : kWrongResult;
  } else {
    std::fputs("clsan-probe is a part of clsan; run 'clsan doctor'\n", stderr);
    return 1;
  }
  return 0;
}

}  // namespace
}  // namespace clsan::cli::probe

int main(int argc, char** argv) {
  using namespace clsan::cli::probe;
  ::alarm(kSecondsAllowed);
  try {
    return run({argv + 1, argv + argc});
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s returned %d\n", error.what(), error.err());
  } catch (const std::logic_error&) {
    std::fputs("there is no such device\n", stderr);
  }
  return 1;
}
