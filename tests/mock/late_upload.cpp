// NVIDIA uploads CL_MEM_COPY_HOST_PTR data late. Using a sub-buffer uploads only its own bytes, and the rest follows
// when a kernel is first given the parent, over whatever an overflow has put there.

#include <map>
#include <mutex>
#include <vector>

#include "driver.h"

namespace clsan::mock {
namespace {

struct Pending {
  cl_context context;
  std::vector<char> bytes;
  std::vector<cl_buffer_region> uploaded;
};

struct State {
  cl_icd_dispatch next;
  std::recursive_mutex mutex;
  std::map<cl_mem, Pending> pending;
};

State& state() {
  static auto* instance = new State;
  return *instance;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* status) {
  cl_mem buffer = state().next.clCreateBuffer(context, flags, size, host_ptr, status);
  const std::lock_guard lock(state().mutex);
  state().pending.erase(buffer);
  const auto* bytes = static_cast<const char*>(host_ptr);
  if (buffer && (flags & CL_MEM_COPY_HOST_PTR)) state().pending[buffer] = {context, {bytes, bytes + size}};
  return buffer;
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* status) {
  cl_mem buffer = state().next.clCreateSubBuffer(parent, flags, type, info, status);
  const std::lock_guard lock(state().mutex);
  state().pending.erase(buffer);
  const auto found = state().pending.find(parent);
  if (buffer && found != state().pending.end())
    found->second.uploaded.push_back(*static_cast<const cl_buffer_region*>(info));
  return buffer;
}

void upload_the_rest(cl_mem buffer, const Pending& pending) {
  cl_device_id device = nullptr;
  pocl().clGetContextInfo(pending.context, CL_CONTEXT_DEVICES, sizeof device, &device, nullptr);
  cl_command_queue queue = pocl().clCreateCommandQueue(pending.context, device, 0, nullptr);
  std::vector<char> bytes = pending.bytes;
  for (const auto& [origin, size] : pending.uploaded) {
    pocl().clEnqueueReadBuffer(queue, buffer, CL_TRUE, origin, size, &bytes[origin], 0, nullptr, nullptr);
  }
  pocl().clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr);
  pocl().clReleaseCommandQueue(queue);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  if (value && size == sizeof(cl_mem)) {
    const std::lock_guard lock(state().mutex);
    const auto node = state().pending.extract(*static_cast<const cl_mem*>(value));
    if (node && !node.mapped().uploaded.empty()) upload_the_rest(node.key(), node.mapped());
  }
  return state().next.clSetKernelArg(kernel, index, size, value);
}

}  // namespace

void patch_late_uploads(cl_icd_dispatch& table) {
  state().next = table;
  table.clCreateBuffer = create_buffer;
  table.clCreateSubBuffer = create_sub_buffer;
  table.clSetKernelArg = set_argument;
}

}  // namespace clsan::mock
