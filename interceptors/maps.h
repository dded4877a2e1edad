#pragma once

#include "interceptors/enqueue.h"
#include "shadow/memory.h"

namespace clsan::interceptors {

/// Follows an unmap of a buffer or SVM that succeeded. It scans the red zones of SVM for what the host wrote there.
void after_unmap(const Command& command, const std::shared_ptr<shadow::Memory>& memory, const cl_event* event) noexcept;

/// Reports what the host has written around regions that are still mapped.
void check_open_maps(shadow::Memory& memory);

}  // namespace clsan::interceptors
