#include "shadow/freed_blocks.h"

#include <list>
#include <mutex>

namespace clsan::shadow {
namespace {

// Some drivers search a list of all allocations in each call.
constexpr size_t kMostFreedBlocks = 1024;
constexpr size_t kMostFreedBytes = size_t{64} << 20;

using Blocks = std::list<std::shared_ptr<Allocation>>;

struct FreedBlocks {
  std::mutex mutex;  ///< A block ends with a call to the driver, and so after this is unlocked.
  Blocks all;
  size_t bytes = 0;
};

FreedBlocks& freed_blocks() {
  static auto* const instance = new FreedBlocks;
  return *instance;
}

}  // namespace

void keep_freed_block(std::shared_ptr<Allocation> block) {
  if (block->zones.total() > kMostFreedBytes) return;
  auto& [mutex, all, bytes] = freed_blocks();
  Blocks oldest;
  const std::lock_guard lock{mutex};
  bytes += all.emplace_back(std::move(block))->zones.total();
  while (bytes > kMostFreedBytes || all.size() > kMostFreedBlocks) {
    bytes -= all.front()->zones.total();
    oldest.splice(oldest.end(), all, all.begin());
  }
}

bool drop_freed_blocks() noexcept {
  auto& [mutex, all, bytes] = freed_blocks();
  Blocks dropped;
  const std::lock_guard lock{mutex};
  dropped.swap(all);
  bytes = 0;
  return !dropped.empty();
}

}  // namespace clsan::shadow
