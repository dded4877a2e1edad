// NVIDIA's driver finishes a read into ordinary memory on a thread of its own, which needs the context's lock. A
// further such read may hold that lock while it waits for the device, and then neither ever ends.

#include "shadow/staging.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "driver/host_located_buffer.h"
#include "shadow/allocation.h"

namespace clsan::shadow {
namespace {

// Pinning is slow, so small reads share blocks of this size, and blocks are kept up to a limit.
constexpr size_t kSharedBlockBytes = size_t{1} << 20;
constexpr size_t kMostKeptBytes = size_t{128} << 20;

/// It is handed out from its start on, and begins again when no part of it is in use.
struct Block {
  /// Null if it has no room, or is too large to spend on so little.
  std::shared_ptr<std::byte> take(size_t bytes) {
    if (buffer.use_count() == 1) used = 0;
    if (used + bytes > size || size > std::max(kSharedBlockBytes, 2 * bytes)) return nullptr;
    return {buffer, static_cast<std::byte*>(buffer->bytes()) + std::exchange(used, used + bytes)};
  }

  std::shared_ptr<HostLocatedBuffer> buffer;
  size_t size = 0;
  size_t used = 0;
};

/// Of a context.
class KeptBlocks : public State {
 public:
  std::shared_ptr<std::byte> take(size_t bytes) {
    const std::lock_guard lock{mutex_};
    for (Block& block : blocks_) {
      if (auto taken = block.take(bytes)) return taken;
    }
    return nullptr;
  }

  void offer(const Block& block) {
    const std::lock_guard lock{mutex_};
    if (bytes_ + block.size > kMostKeptBytes) return;
    blocks_.push_back(block);
    bytes_ += block.size;
  }

  void retire() override {
    std::vector<Block> old;
    const std::lock_guard lock{mutex_};
    old.swap(blocks_);
  }

 private:
  ObjectMutex mutex_;
  std::vector<Block> blocks_;
  size_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<std::byte> pinned_memory(const Context& context, const Device& device, size_t size) {
  if (!needs_pinned_memory(device)) return nullptr;
  size += -size % kPage;
  auto& kept = context.state<KeptBlocks>();
  if (auto taken = kept.take(size)) return taken;
  Block block{.size = std::max(size, kSharedBlockBytes)};
  block.buffer = HostLocatedBuffer::create(context.resources, device, block.size);
  if (!block.buffer) return nullptr;
  auto taken = block.take(size);
  kept.offer(block);
  return taken;
}

}  // namespace clsan::shadow
