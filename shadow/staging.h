#pragma once

#include <cstddef>
#include <memory>

#include "shadow/context.h"

/// Host memory for those of clsan's reads that do not block.
namespace clsan::shadow {

/// Whether such a read has to go to pinned_memory().
inline bool needs_pinned_memory(const Device& device) { return device.quirks.pageable_reads_can_deadlock; }

/// It begins at a page. Null if the device needs none or the driver has no room. A callback gets only what has been
/// pinned before.
std::shared_ptr<std::byte> pinned_memory(const Context& context, const Device& device, size_t size);

}  // namespace clsan::shadow
