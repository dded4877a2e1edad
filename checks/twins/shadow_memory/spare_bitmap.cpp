#include "checks/twins/shadow_memory/spare_bitmap.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "device/abi/bitmap.h"

namespace clsan::twins {
namespace {

constexpr size_t kLongestWrite = size_t{1} << 20;

/// A fill would be a kernel, and would wait for room among the program's.
bool write_zeros(const shadow::Context& context, cl_mem buffer, size_t size) {
  const std::vector<std::byte> zeros(std::min(size, kLongestWrite));
  cl_command_queue queue = context.resources->queue();
  for (size_t at = 0; at < size; at += zeros.size()) {
    if (driver().clEnqueueWriteBuffer(queue, buffer, CL_TRUE, at, std::min(zeros.size(), size - at), zeros.data(), 0,
                                      nullptr, nullptr) != CL_SUCCESS) {
      return false;
    }
  }
  return driver().clFinish(queue) == CL_SUCCESS;
}

}  // namespace

void clear_spare_bitmap(const shadow::Memory& memory) {
  if (memory.memory_type != shadow::MemoryType::buffer || !memory.allocation) return;
  auto& [buffer, is_clear] = memory.allocation->spare_bitmap;
  if (!buffer || is_clear || (memory.flags & CL_MEM_COPY_HOST_PTR) || !memory.context->may_wait()) return;
  is_clear = write_zeros(*memory.context, buffer.get(), abi::bitmap_bytes(memory.size));
}

SharedBuffer take_spare_bitmap(const shadow::Memory& whole) {
  const std::shared_ptr<shadow::Allocation> allocation = whole.allocation;
  return allocation && allocation->spare_bitmap.is_clear ? std::exchange(allocation->spare_bitmap, {}).buffer : nullptr;
}

void leave_spare_bitmap(const shadow::Memory& whole, const SharedBuffer& bitmap) {
  if (bitmap && whole.allocation && whole.allocation->is_bound_for_pool()) whole.allocation->spare_bitmap = {bitmap};
}

}  // namespace clsan::twins
