// The OpenCL program behind `clsan doctor`, which must outlive whatever a driver does.
//   clsan-probe      lists the devices
//   clsan-probe N    writes one element past a buffer on the Nth of them

#include "cli/doctor/probe.h"

#include <unistd.h>

#include <CL/opencl.hpp>
#include <cstdio>
#include <string>
#include <vector>

namespace clsan::cli::probe {
namespace {

// The index comes from memory, so that only a check of the running kernel can find the fault.
constexpr const char* kSource = "kernel void planted(global int* cells) { cells[cells[0]] = 1; }";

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

}  // namespace
}  // namespace clsan::cli::probe

int main(int argc, char** argv) {
  using namespace clsan::cli::probe;
  ::alarm(kSecondsAllowed);
  try {
    if (argc > 1) {
      overflow(all_devices().at(std::stoul(argv[1])));
    } else {
      list_devices();
    }
    return 0;
  } catch (const cl::Error& error) {
    std::fprintf(stderr, "%s returned %d\n", error.what(), error.err());
  } catch (const std::logic_error&) {
    std::fputs("there is no such device\n", stderr);
  }
  return 1;
}
