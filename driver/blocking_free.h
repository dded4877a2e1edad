#pragma once

#include <CL/cl.h>

namespace clsan {

/// Whether clMemBlockingFreeINTEL waits for a kernel that can reach the memory only through its flags for indirect
/// access. Intel's CPU runtime does not, and SYCL gives every kernel those flags. It is defined with the quirks.
bool blocking_free_awaits_indirect_access(cl_platform_id platform);

}  // namespace clsan
