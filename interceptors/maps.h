#pragma once

#include "shadow/memory.h"

namespace clsan::interceptors {

/// Reports what the host has written around regions that are still mapped.
void check_open_maps(shadow::Memory& memory);

}  // namespace clsan::interceptors
