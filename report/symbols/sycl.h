#pragma once

#include "report/symbols/frame.h"
#include "report/symbols/stack.h"

/// A SYCL program leaves all its OpenCL calls to a runtime, whose insides mean nothing to its author.
namespace clsan::report {

/// Drops the innermost frames that are in the runtime's libraries and headers, unless those are all.
void skip_sycl_frames(std::vector<Frame>& frames);

bool is_called_by_sycl(Stack stack);

}  // namespace clsan::report
