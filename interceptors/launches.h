#pragma once

#include "shadow/launch.h"

namespace clsan::interceptors {

shadow::Geometry geometry_of(cl_uint dimensions, const size_t* offset, const size_t* global, const size_t* local);

}  // namespace clsan::interceptors
