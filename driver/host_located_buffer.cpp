#include "driver/host_located_buffer.h"

#include <cstring>

#include "driver/callback.h"

namespace clsan {

std::unique_ptr<HostLocatedBuffer> HostLocatedBuffer::create(std::shared_ptr<ContextResources> resources,
                                                             const Device& device, size_t size) {
  using CreateBufferNV = cl_mem(CL_API_CALL*)(cl_context, cl_mem_flags, cl_bitfield, size_t, void*, cl_int*);
  constexpr cl_bitfield kHostLocation = 1;
  if (!device.quirks.has_host_located_buffers || in_callback) return nullptr;
  const auto create_buffer = reinterpret_cast<CreateBufferNV>(
      driver().clGetExtensionFunctionAddressForPlatform(device.platform, "clCreateBufferNV"));
  cl_command_queue queue = resources->queue();
  if (!create_buffer || !queue) return nullptr;
  SharedBuffer buffer =
      resources->hide(create_buffer(resources->context(), CL_MEM_READ_WRITE, kHostLocation, size, nullptr, nullptr));
  if (!buffer) return nullptr;
  void* bytes = driver().clEnqueueMapBuffer(queue, buffer.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                            nullptr, nullptr, nullptr);
  if (!bytes) return nullptr;
  std::memset(bytes, 0, size);
  return std::make_unique<HostLocatedBuffer>(std::move(resources), std::move(buffer), bytes);
}

HostLocatedBuffer::HostLocatedBuffer(std::shared_ptr<ContextResources> resources, SharedBuffer buffer, void* bytes)
    : resources_(std::move(resources)), buffer_(std::move(buffer)), bytes_(bytes) {}

HostLocatedBuffer::~HostLocatedBuffer() {
  driver().clEnqueueUnmapMemObject(resources_->queue(), buffer(), bytes_, 0, nullptr, nullptr);
  driver().clFlush(resources_->queue());
}

}  // namespace clsan
