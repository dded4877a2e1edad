// Device memory that the host sees only through copies, and allocations that fail on request.

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <optional>

#include "driver.h"
#include "settings.h"

namespace clsan::mock {
namespace {

constexpr cl_bitfield kNvLocationHost = 1;
constexpr size_t kPage = 4096;
constexpr cl_mem_flags kHostPtrFlags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// The host's copy of a buffer, brought up to date by a map and written back by an unmap.
struct HostCopy {
  char* bytes = nullptr;
  bool is_programs = false;  ///< It came with CL_MEM_USE_HOST_PTR.
  size_t device_memory = 0;  ///< What the buffer takes up. A sub-buffer takes none.
};

struct Mapping {
  void* device_bytes;
  size_t size;
  bool writable;
};

using Blocks = std::map<const char*, size_t>;

struct State {
  std::mutex mutex;
  std::map<cl_mem, HostCopy> copies;
  std::multimap<std::pair<cl_mem, void*>, Mapping> mappings;
  Blocks svm_sizes;
  Blocks pinned_sizes;
  std::map<void*, bool> svm_map_was_a_command;
};

State& state() {
  static auto* instance = new State;
  return *instance;
}

std::optional<HostCopy> host_copy(cl_mem buffer) {
  const std::lock_guard lock(state().mutex);
  const auto found = state().copies.find(buffer);
  return found == state().copies.end() ? std::nullopt : std::optional(found->second);
}

void forget(cl_mem buffer, void* allocation) {
  const std::lock_guard lock(state().mutex);
  state().copies.erase(buffer);
  std::free(allocation);
}

void remember(cl_mem buffer, HostCopy copy, void* allocation) {
  pocl().clSetMemObjectDestructorCallback(buffer, forget, allocation);
  const std::lock_guard lock(state().mutex);
  state().copies[buffer] = copy;
}

bool is_in(const Blocks& blocks, const void* pointer) {
  const auto* byte = static_cast<const char*>(pointer);
  const std::lock_guard lock(state().mutex);
  const auto after = blocks.upper_bound(byte);
  return after != blocks.begin() && byte < std::prev(after)->first + std::prev(after)->second;
}

bool is_turn_to_fail() {
  static std::atomic<size_t> allocations = 0;
  if (++allocations != settings().failing_allocation) return false;
  std::fputs("mock: an allocation fails\n", stderr);
  return true;
}

bool exceeds_memory(size_t size) {
  if (settings().memory == 0) return false;
  const std::lock_guard lock(state().mutex);
  for (const auto& [buffer, copy] : state().copies) size += copy.device_memory;
  return size > settings().memory;
}

bool allocation_fails(size_t size) {
  const size_t largest = settings().largest_allocation;
  return is_turn_to_fail() || (largest != 0 && size > largest) || exceeds_memory(size);
}

cl_mem create_buffer_with_properties(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                                     size_t size, void* host_ptr, cl_int* status) {
  if (allocation_fails(size)) return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  // SVM is the device's own memory, of which no copy is made.
  if ((flags & CL_MEM_USE_HOST_PTR) && is_in(state().svm_sizes, host_ptr)) {
    return pocl().clCreateBufferWithProperties(context, properties, flags, size, host_ptr, status);
  }
  const bool uses_host_ptr = (flags & kHostPtrFlags) == CL_MEM_USE_HOST_PTR;
  if (uses_host_ptr) flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  cl_mem buffer = pocl().clCreateBufferWithProperties(context, properties, flags, size, host_ptr, status);
  if (!buffer) return nullptr;

  // Whole pages, as in a real driver, where a small overflow of a mapping goes unnoticed.
  void* allocation = uses_host_ptr ? nullptr : std::aligned_alloc(kPage, (size / kPage + 1) * kPage);
  remember(buffer, {static_cast<char*>(uses_host_ptr ? host_ptr : allocation), uses_host_ptr, size}, allocation);
  return buffer;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_ptr, cl_int* status) {
  return create_buffer_with_properties(context, nullptr, flags, size, host_ptr, status);
}

cl_mem create_sub_buffer(cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* status) {
  if (settings().sub_buffers_fail || is_turn_to_fail()) return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  const size_t origin = info ? static_cast<const cl_buffer_region*>(info)->origin : 0;
  if (origin % kBaseAlignment != 0) return refuse(status, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  cl_mem buffer = pocl().clCreateSubBuffer(parent, flags, type, info, status);
  const auto copy = host_copy(parent);
  if (buffer && copy) remember(buffer, {copy->bytes + origin, copy->is_programs}, nullptr);
  return buffer;
}

cl_int get_memory_info(cl_mem buffer, cl_mem_info name, size_t capacity, void* value, size_t* size) {
  const auto copy = host_copy(buffer);
  const bool uses_host_ptr = copy && copy->is_programs;
  const Reply reply{capacity, value, size};
  if (uses_host_ptr && name == CL_MEM_HOST_PTR) return reply.with<void*>(copy->bytes);
  if (uses_host_ptr && name == CL_MEM_FLAGS) {
    cl_mem_flags flags = 0;
    pocl().clGetMemObjectInfo(buffer, name, sizeof flags, &flags, nullptr);
    return reply.with<cl_mem_flags>((flags & ~kHostPtrFlags) | CL_MEM_USE_HOST_PTR);
  }
  return pocl().clGetMemObjectInfo(buffer, name, capacity, value, size);
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint wait_count, const cl_event* waits, cl_event* event, cl_int* status) {
  const auto copy = host_copy(buffer);
  cl_event mapped = nullptr;
  void* device_bytes = pocl().clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count, waits,
                                                 copy ? &mapped : event, status);
  if (!device_bytes) return nullptr;
  if (!copy) {
    const std::lock_guard lock(state().mutex);
    state().pinned_sizes[static_cast<char*>(device_bytes)] = size;
    return device_bytes;
  }

  void* pointer = copy->bytes + offset;
  pocl().clEnqueueSVMMemcpy(queue, blocking, pointer, device_bytes, size, 1, &mapped, event);
  pocl().clReleaseEvent(mapped);
  const std::lock_guard lock(state().mutex);
  state().mappings.insert({{buffer, pointer}, {device_bytes, size, flags != CL_MAP_READ}});
  return pointer;
}

std::optional<Mapping> take_mapping(cl_mem buffer, void* pointer) {
  const std::lock_guard lock(state().mutex);
  state().pinned_sizes.erase(static_cast<char*>(pointer));
  const auto node = state().mappings.extract({buffer, pointer});
  return node ? std::optional(node.mapped()) : std::nullopt;
}

cl_int unmap(cl_command_queue queue, cl_mem buffer, void* pointer, cl_uint wait_count, const cl_event* waits,
             cl_event* event) {
  const auto mapping = take_mapping(buffer, pointer);
  if (!mapping || !mapping->writable) {
    void* device_bytes = mapping ? mapping->device_bytes : pointer;
    return pocl().clEnqueueUnmapMemObject(queue, buffer, device_bytes, wait_count, waits, event);
  }

  cl_event copied = nullptr;
  cl_int status = pocl().clEnqueueSVMMemcpy(queue, CL_FALSE, mapping->device_bytes, pointer, mapping->size, wait_count,
                                            waits, &copied);
  if (status != CL_SUCCESS) return status;
  status = pocl().clEnqueueUnmapMemObject(queue, buffer, mapping->device_bytes, 1, &copied, event);
  pocl().clReleaseEvent(copied);
  return status;
}

cl_int read_if_pinned(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* to,
                      cl_uint wait_count, const cl_event* waits, cl_event* event) {
  if (!blocking && !is_in(state().pinned_sizes, to)) std::abort();
  return pocl().clEnqueueReadBuffer(queue, buffer, blocking, offset, size, to, wait_count, waits, event);
}

cl_int read_image_if_pinned(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin,
                            const size_t* region, size_t row_pitch, size_t slice_pitch, void* to, cl_uint wait_count,
                            const cl_event* waits, cl_event* event) {
  if (!blocking && !is_in(state().pinned_sizes, to)) std::abort();
  return pocl().clEnqueueReadImage(queue, image, blocking, origin, region, row_pitch, slice_pitch, to, wait_count,
                                   waits, event);
}

void* svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  if ((flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0 || allocation_fails(size)) return nullptr;
  void* pointer = pocl().clSVMAlloc(context, flags, size, alignment);
  const std::lock_guard lock(state().mutex);
  if (pointer) state().svm_sizes[static_cast<char*>(pointer)] = size;
  return pointer;
}

void svm_free(cl_context context, void* pointer) {
  {
    const std::lock_guard lock(state().mutex);
    state().svm_sizes.erase(static_cast<char*>(pointer));
  }
  pocl().clSVMFree(context, pointer);
}

// In PoCL 6.0 an SVM map or unmap is a command only if it has an event or a wait list, and an unmap that is one crashes
// after a map that was not. With MOCK_PAIRS_SVM_MAPS=1 the mock refuses an unmap that differs from its map in this.
cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
               cl_uint wait_count, const cl_event* waits, cl_event* event) {
  {
    const std::lock_guard lock(state().mutex);
    state().svm_map_was_a_command[pointer] = wait_count > 0 || event;
  }
  return pocl().clEnqueueSVMMap(queue, blocking, flags, pointer, size, wait_count, waits, event);
}

cl_int svm_unmap(cl_command_queue queue, void* pointer, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  {
    const std::lock_guard lock(state().mutex);
    if (state().svm_map_was_a_command[pointer] != (wait_count > 0 || event)) return CL_INVALID_VALUE;
  }
  return pocl().clEnqueueSVMUnmap(queue, pointer, wait_count, waits, event);
}

}  // namespace

cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags, size_t size, void* host_ptr,
                        cl_int* status) {
  if ((nv_flags & kNvLocationHost) == 0) return create_buffer(context, flags, size, host_ptr, status);
  if (allocation_fails(size)) return refuse(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  // With no host copy, a map gives PoCL's own memory, which shows the device's writes at once.
  return pocl().clCreateBuffer(context, flags, size, host_ptr, status);
}

void patch_memory(cl_icd_dispatch& table) {
  table.clCreateBuffer = create_buffer;
  table.clCreateBufferWithProperties = create_buffer_with_properties;
  table.clCreateSubBuffer = create_sub_buffer;
  table.clGetMemObjectInfo = get_memory_info;
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueUnmapMemObject = unmap;
  table.clSVMAlloc = svm_alloc;
  table.clSVMFree = svm_free;
  if (settings().needs_pinned_reads) {
    table.clEnqueueReadBuffer = read_if_pinned;
    table.clEnqueueReadImage = read_image_if_pinned;
  }
  if (settings().pairs_svm_maps) {
    table.clEnqueueSVMMap = svm_map;
    table.clEnqueueSVMUnmap = svm_unmap;
  }
}

}  // namespace clsan::mock
