#pragma once

#include "checks/twins/shadow_memory/byte_set.h"
#include "compiler/protocol/twin.h"
#include "shadow/command.h"

/// Which bytes of a buffer have been written, for deep mode. The answer is a bitmap on the device, and each command
/// that changes it comes just before the program's own, so that it follows the order of execution. Memory that is
/// known to be all written has no bitmap.
namespace clsan::twins {

/// For a launch. Null if every byte counts as written.
SharedBuffer bitmap_of(const shadow::Memory& memory);
/// Like bitmap_of(), but null too if that is known to have all its bits set.
SharedBuffer bitmap_unless_full(const shadow::Memory& memory);

/// What the host knows of a whole's bitmap, as a command that is enqueued now will find it.
struct Initialisation {
  /// No two wholes share one, and it changes whenever a byte may become unwritten. 0 promises nothing.
  std::uint64_t epoch = 0;
  ByteSet written;  ///< More may be.
};
Initialisation initialisation_of(const shadow::Memory& whole);

/// Tells that the bitmap has had these bytes in that epoch, or that a launch which has been enqueued marks them.
void note_written(const shadow::Memory& whole, std::uint64_t epoch, const ByteSet& bytes);

/// The same for a snapshot of the bitmap. It gives the bytes, or nothing if they are too scattered to keep.
std::optional<ByteSet> note_snapshot(const shadow::Memory& whole, std::uint64_t epoch,
                                     std::span<const std::byte> bitmap);
/// Whether all commands that have used the bitmap came from one thread and one in-order queue.
bool has_one_user(const shadow::Memory& whole);

/// Marks bytes that the command will write. That needs no kernel, and so no build, if they are quick to mark.
void mark_written(shadow::Command& command, const std::shared_ptr<shadow::Memory>& whole, const ByteSet& bytes);
bool is_quick_to_mark(const shadow::Memory& whole, const ByteSet& bytes);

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
