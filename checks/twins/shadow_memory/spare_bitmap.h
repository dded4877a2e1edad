#pragma once

#include "shadow/memory.h"

/// Passes a released buffer's bitmap on to the next buffer that gets its parent from the pool.
namespace clsan::twins {

/// For memory that has just been created. This may wait for the device, as painting does, so that no enqueue has to.
void clear_spare_bitmap(const shadow::Memory& memory);

// The caller of these two holds the lock of the whole's bitmap.

/// It has no bit set, and no command uses it. Null if there is none.
SharedBuffer take_spare_bitmap(const shadow::Memory& whole);
/// For a bitmap that the whole needs no longer. It may be null.
void leave_spare_bitmap(const shadow::Memory& whole, const SharedBuffer& bitmap);

}  // namespace clsan::twins
