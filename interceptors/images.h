#pragma once

#include "shadow/region.h"

namespace clsan::interceptors {

/// The part of a buffer that a copy to or from a region of the image takes.
shadow::Region packed_in(cl_mem buffer, size_t offset, cl_mem image, const size_t* region);

}  // namespace clsan::interceptors
