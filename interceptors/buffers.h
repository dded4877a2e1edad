#pragma once

#include <string_view>

#include "shadow/memory.h"

namespace clsan::interceptors {

/// The program has looked up this extension function. If that cannot take padded buffers, later ones get no padding.
void keep_buffers_usable_by(std::string_view function, bool has_hook);

/// What to give the driver for the source of a linear copy, so that it heeds cl_pocl_content_size. `memory` may be
/// null.
cl_mem source_of_copy(cl_mem handle, shadow::Memory* memory);

}  // namespace clsan::interceptors
