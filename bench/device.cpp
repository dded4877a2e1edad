#include "device.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace clsan::bench {
namespace {

constexpr const char* kSource =
#include "kernels.cl.inc"
    ;

bool has_gpu_type(const cl::Device& device) { return (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) != 0; }

cl::Device choose(const std::string& wanted) {
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  std::vector<cl::Device> candidates;
  std::string names;
  for (const cl::Platform& platform : platforms) {
    const std::string name = platform.getInfo<CL_PLATFORM_NAME>();
    names += " '" + name + "'";
    if (strcasestr(name.c_str(), wanted.c_str()) == nullptr) continue;
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    candidates.insert(candidates.end(), devices.begin(), devices.end());
  }
  if (candidates.empty()) throw std::runtime_error("no device on a platform named '" + wanted + "' among" + names);
  const auto gpu = std::ranges::find_if(candidates, has_gpu_type);
  return gpu == candidates.end() ? candidates.front() : *gpu;
}

}  // namespace

Device::Device(const std::string& platform)
    : device(choose(platform)), context(device), queue(context, device), program(build("")) {}

cl::Program Device::build(const std::string& more) const {
  cl::Program built(context, kSource + more);
  built.build(("-DTILE=" + std::to_string(kTile)).c_str());
  return built;
}

std::size_t Device::warm_up_of_large_launches() const {
  if (std::getenv(kSmallVariable)) return 1;
  return is_gpu() ? 300 : 20;
}

std::string Device::name() const {
  const cl::Platform platform(device.getInfo<CL_DEVICE_PLATFORM>());
  return device.getInfo<CL_DEVICE_NAME>() + " (" + platform.getInfo<CL_PLATFORM_NAME>() + ")";
}

bool Device::is_gpu() const { return has_gpu_type(device); }

}  // namespace clsan::bench
