#pragma once

#include "report/symbols/stack.h"

/// Captures inside inlined_helper, which the optimiser has merged into this function.
clsan::report::Stack capture_in_optimized_code();
