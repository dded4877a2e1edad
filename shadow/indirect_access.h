#pragma once

#include <optional>
#include <vector>

#include "shadow/kernel.h"

/// clSetKernelExecInfo can allow a kernel to reach any USM allocation of a kind through stored pointers, and SYCL
/// allows every kernel all three kinds. This keeps the list of what such a kernel may then damage.
namespace clsan::shadow {

/// For a padded USM allocation, at its start and before its last scan.
void add_reachable(const Memory& memory);
void remove_reachable(const Memory& memory);

/// The context's padded allocations of these kinds, or nothing if the context has more than `most` in all. The records
/// are copies, which keep their red zones even if another thread frees the memory meanwhile.
std::optional<std::vector<Argument>> reachable_in(const Context& context, const std::vector<Usm>& kinds, size_t most);

/// Whether damage to the memory's red zones may be the work of a kernel that is not among its suspects.
bool may_have_unscanned_writer(const Memory& memory);

}  // namespace clsan::shadow
