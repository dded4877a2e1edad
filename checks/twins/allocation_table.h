#pragma once

#include <memory>
#include <vector>

#include "device/abi/allocations.h"
#include "shadow/allocation_numbers.h"
#include "shadow/kernel.h"

namespace clsan::twins {

/// One upload of the table that device/abi/allocations.h describes. It never changes, so launches can share it.
struct AllocationTable {
  std::vector<abi::clsan_Allocation> rows;  ///< With the header.
  SharedBuffer buffer;                      ///< Null if there are no allocations.
  std::shared_ptr<const shadow::AllocationNumbers> numbers;

  // The rest is for a deep twin.
  std::vector<SharedBuffer> bitmaps;
  size_t cell_bytes = 0;  ///< Its cells come first in the pool.
  bool lacks_cells = false;
};

/// A launch keeps this until it has finished.
struct TableLease {
  bool operator==(const TableLease&) const = default;

  std::shared_ptr<const AllocationTable> table;  ///< Null for a kernel that takes none.
  std::shared_ptr<const std::uint64_t> version;  ///< See AllocationList.
};

/// The table for a launch that is about to be enqueued, which is uploaded only if it differs from the last one. For a
/// deep twin, `finds` says what to look for in the allocations, and their cells may take `room` bytes. Throws
/// std::runtime_error if the driver has no room for the table.
TableLease lease_table(const shadow::Kernel& kernel, cl_ulong finds = 0, size_t room = 0);

}  // namespace clsan::twins
