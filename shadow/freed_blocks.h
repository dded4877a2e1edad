#pragma once

#include <memory>

#include "shadow/allocation.h"

/// The quarantine of freed USM. The driver gets a block back only later, so until then a pointer into it is certainly
/// stale, and not one to newer memory at the same address.
namespace clsan::shadow {

/// Lets the oldest blocks go if there are too many.
void keep_freed_block(std::shared_ptr<Allocation> block);
/// Lets them all go, and tells whether there were any.
bool drop_freed_blocks() noexcept;

}  // namespace clsan::shadow
