#pragma once

#include "compiler/protocol/twin.h"
#include "shadow/kernel.h"

/// Which bytes of a buffer have been written, for deep mode. The answer is a bitmap on the device, and each command
/// that changes it comes just before the program's own, so that it follows the order of execution. Memory that is
/// known to be all written has no bitmap.
namespace clsan::twins {

/// For a launch. Null if every byte counts as written.
SharedBuffer bitmap_of(const shadow::Memory& memory);

/// Tells that all that a launch of this kernel may write will be written unseen.
void assume_written(const shadow::Kernel& kernel);

/// Tells that a twin has performed a write outside an argument's range, which sets no bits. From then on all of the
/// memory counts as written, and what launches in flight say of its unwritten bytes proves nothing.
void note_missed_write(const shadow::Memory& memory);
bool has_missed_writes(const shadow::Memory& memory);

/// Tells that any SVM or USM may be written unseen from now on.
void assume_svm_written();

/// For a launch of a deep twin. The table of allocations has no buffers, so one whose address an earlier launch has
/// left in memory may be written unseen by a kernel that looks pointers up.
void follow_buffer_addresses(const shadow::Kernel& kernel, const compiler::TwinKernelInfo& facts);

}  // namespace clsan::twins
