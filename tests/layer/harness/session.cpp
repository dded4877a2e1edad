#include "harness/session.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>

namespace clsan::testing {
namespace {

constexpr const char* kSharedSource =
#include "harness/kernels.cl.inc"
    ;

[[noreturn]] void quit(ExitStatus status, const std::string& reason, const std::source_location& where) {
  std::fprintf(stderr, "%s:%u: %s\n", where.file_name(), where.line(), reason.c_str());
  std::exit(status);
}

cl_platform_id find_platform(const std::string& wanted) {
  cl_uint count = 0;
  must(clGetPlatformIDs(0, nullptr, &count));
  std::vector<cl_platform_id> platforms(count);
  must(clGetPlatformIDs(count, platforms.data(), nullptr));
  for (cl_platform_id platform : platforms) {
    const auto name = ask<std::array<char, 256>>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    if (std::string(name.data()).find(wanted) != std::string::npos) return platform;
  }
  quit(kCallFailed, "no platform's name contains " + wanted, std::source_location::current());
}

}  // namespace

void must(cl_int status, std::source_location where) {
  if (status != CL_SUCCESS) quit(kCallFailed, "a call returned " + std::to_string(status), where);
}

void require(bool holds, std::source_location where) {
  if (!holds) quit(kWrongResult, "a requirement does not hold", where);
}

void show(const std::string& label, long long value) {
  std::printf("%s=%lld\n", label.c_str(), value);
  std::fflush(stdout);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, Svm svm) {
  return clSetKernelArgSVMPointer(kernel, index, svm.pointer);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, Local local) {
  return clSetKernelArg(kernel, index, local.size, nullptr);
}

Session::Session(const std::string& platform_name) : platform(find_platform(platform_name)) {
  must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  context = own(make(clCreateContext, nullptr, 1, &device, nullptr, nullptr), clReleaseContext);
  queue = new_queue();
}

Session::~Session() {
  // Unchecked, since releases may fail on a dead device. One that fails otherwise shows as a leak.
  for (auto owned = owned_.rbegin(); owned != owned_.rend(); ++owned) owned->release();
}

void Session::release(const void* handle) {
  const auto owned = std::ranges::find(owned_, handle, &Owned::handle);
  require(owned != owned_.end());
  must(owned->release());
  owned_.erase(owned);
}

cl_command_queue Session::new_queue(cl_command_queue_properties properties) {
  return own(make(clCreateCommandQueue, context, device, properties), clReleaseCommandQueue);
}

cl_event Session::user_event() { return own(make(clCreateUserEvent, context), clReleaseEvent); }

cl_program Session::program(const char* source, const char* options) {
  if (!source) source = kSharedSource;
  cl_program built = own(make(clCreateProgramWithSource, context, 1, &source, nullptr), clReleaseProgram);
  must(clBuildProgram(built, 1, &device, options, nullptr, nullptr));
  return built;
}

cl_kernel Session::kernel(const char* name, const char* source) {
  if (!source && !shared_program_) shared_program_ = program();
  return own(make(clCreateKernel, source ? program(source) : shared_program_, name), clReleaseKernel);
}

cl_mem Session::buffer(size_t size, cl_mem_flags flags, void* host_ptr) {
  return own(make(clCreateBuffer, context, flags, size, host_ptr), clReleaseMemObject);
}

cl_mem Session::ints(size_t count) {
  std::vector<int> zeros(count);
  return buffer(count * sizeof(int), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, zeros.data());
}

cl_mem Session::sub_buffer(cl_mem parent, size_t origin, size_t size) {
  const cl_buffer_region region{origin, size};
  return own(make(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), clReleaseMemObject);
}

cl_mem Session::image(const cl_image_format& format, const cl_image_desc& shape, cl_mem_flags flags, void* host_ptr) {
  return own(make(clCreateImage, context, flags, &format, &shape, host_ptr), clReleaseMemObject);
}

void* Session::svm(size_t size) {
  need(CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
  void* pointer = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
  require(pointer != nullptr);
  owned_.push_back({pointer, [this, pointer] {
                      clSVMFree(context, pointer);
                      return CL_SUCCESS;
                    }});
  return pointer;
}

size_t Session::base_alignment() const {
  return ask<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
}

void Session::need(cl_device_info query, cl_bitfield bits) const {
  cl_bitfield answer = 0;
  clGetDeviceInfo(device, query, sizeof answer, &answer, nullptr);
  if ((answer & bits) == 0) quit(kUnsupported, "the device lacks a feature", std::source_location::current());
}

cl_int Session::try_launch(cl_kernel kernel, const Launch& launch, cl_event* event) const {
  return clEnqueueNDRangeKernel(launch.queue ? launch.queue : queue, kernel, 1, nullptr, &launch.global,
                                launch.local != 0 ? &launch.local : nullptr, launch.after ? 1 : 0,
                                launch.after ? &launch.after : nullptr, event);
}

void Session::launch(cl_kernel kernel, const Launch& launch) const { must(try_launch(kernel, launch)); }

cl_event Session::launch_with_event(cl_kernel kernel, const Launch& launch) {
  cl_event event = nullptr;
  must(try_launch(kernel, launch, &event));
  return own(event, clReleaseEvent);
}

void Session::finish() const { must(clFinish(queue)); }

std::vector<int> Session::read(cl_mem buffer, size_t count) const {
  std::vector<int> values(count);
  must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(int), values.data(), 0, nullptr, nullptr));
  return values;
}

char* Session::map(cl_mem buffer, size_t offset, size_t size, cl_map_flags flags) const {
  return static_cast<char*>(make(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, nullptr, nullptr));
}

void Session::unmap(cl_mem buffer, void* pointer) const {
  must(clEnqueueUnmapMemObject(queue, buffer, pointer, 0, nullptr, nullptr));
}

}  // namespace clsan::testing
