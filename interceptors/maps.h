#pragma once

#include "interceptors/enqueue.h"

namespace clsan::interceptors {

/// Follows an unmap of a buffer or SVM that succeeded. It scans the red zones of SVM for what the host wrote there.
void after_unmap(const Command& command) noexcept;

}  // namespace clsan::interceptors
