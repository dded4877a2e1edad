#pragma once

#include <cstddef>
#include <memory>

#include "shadow/context.h"

namespace clsan::shadow {

/// Host memory for a read of clsan's own that does not block. It is pinned where the driver needs that, and then null
/// if none can be had.
std::shared_ptr<std::byte> staging_memory(const Queue& queue, size_t size);

}  // namespace clsan::shadow
