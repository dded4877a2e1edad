#pragma once

#include <array>
#include <vector>

#include "shadow/kernel.h"

/// Which bytes of a buffer have been written, for deep mode. The answer is a bitmap on the device, and each command
/// that changes it comes just before the program's own, so that it follows the order of execution. Memory that is
/// known to be all written has no bitmap. In other modes these functions do nothing.
namespace clsan::launch {

/// For a launch. Null if every byte counts as written.
SharedBuffer bitmap_of(const shadow::Memory& memory);

/// Tells that all of the memory may be written unseen, once or from now on.
void assume_written(const shadow::Memory* memory, bool for_good = false) noexcept;
/// The same for all that a launch of this kernel may write.
void assume_written(const shadow::Kernel& kernel) noexcept;
/// The same for all memory.
void assume_all_written() noexcept;

/// Rows of bytes in some memory, which is null if clsan does not know it.
struct Rows {
  std::shared_ptr<shadow::Memory> memory;
  size_t offset = 0;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
};

/// Marks what the command that is about to be enqueued will write, and adds that to its wait list.
class Marking {
 public:
  /// `region` is bytes, rows and slices. The state of the bytes comes from `source`.
  Marking(cl_command_queue queue, cl_uint& wait_count, const cl_event*& wait_list, const Rows& target,
          const std::array<size_t, 3>& region, const Rows& source = {}) noexcept;

 private:
  Owned<cl_event> event_;
  std::vector<cl_event> waits_;
};

}  // namespace clsan::launch
