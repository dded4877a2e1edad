// NVIDIA's driver finishes a read into ordinary memory on a thread of its own, which needs the context's lock. A
// further such read may hold that lock while it waits for the device, and then neither ever ends.

#include "shadow/staging.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "driver/host_located_buffer.h"

namespace clsan::shadow {
namespace {

// Pinning is slow, so reads of up to this size share blocks that are kept.
constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kPageBytes = 4096;

std::shared_ptr<std::byte> share_of(const std::shared_ptr<HostLocatedBuffer>& buffer, size_t offset) {
  return {buffer, buffer ? static_cast<std::byte*>(buffer->bytes()) + offset : nullptr};
}

/// Of a context. A block is handed out from its start on, and begins again when no part of it is in use.
class PinnedBlocks : public State {
 public:
  /// Null if no block has room.
  std::shared_ptr<std::byte> take(size_t size) {
    const std::lock_guard lock{mutex_};
    for (auto& [buffer, used] : blocks_) {
      if (buffer.use_count() == 1) used = 0;
      if (used + size <= kBlockBytes) return share_of(buffer, std::exchange(used, used + size));
    }
    return nullptr;
  }

  void add(std::shared_ptr<HostLocatedBuffer> buffer, size_t used) {
    const std::lock_guard lock{mutex_};
    blocks_.push_back({std::move(buffer), used});
  }

  void retire() override {
    std::vector<Block> old;
    const std::lock_guard lock{mutex_};
    old.swap(blocks_);
  }

 private:
  struct Block {
    std::shared_ptr<HostLocatedBuffer> buffer;
    size_t used = 0;
  };

  ObjectMutex mutex_;
  std::vector<Block> blocks_;
};

}  // namespace

std::shared_ptr<std::byte> pinned_memory(const Queue& queue, size_t size) {
  size += -size % kPageBytes;
  auto& blocks = queue.context->state<PinnedBlocks>();
  if (auto bytes = blocks.take(size)) return bytes;
  const std::shared_ptr buffer =
      HostLocatedBuffer::create(queue.context->resources, queue.device, std::max(size, kBlockBytes));
  if (buffer && size <= kBlockBytes) blocks.add(buffer, size);
  return share_of(buffer, 0);
}

}  // namespace clsan::shadow
