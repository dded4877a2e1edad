#pragma once

#include <cstddef>
#include <memory>

#include "shadow/context.h"

namespace clsan::shadow {

/// Whether a read of clsan's that does not block has to go to pinned_memory().
inline bool needs_pinned_memory(const Queue& queue) { return queue.device.quirks.pageable_reads_can_deadlock; }

/// It begins at a page. Null if the driver has no room, and perhaps in a callback.
std::shared_ptr<std::byte> pinned_memory(const Queue& queue, size_t size);

}  // namespace clsan::shadow
