#pragma once

#include "driver/device.h"

namespace clsan::layer {

/// Puts clsan's handler for the signals in which a fault of this device may end in front of those installed so far,
/// unless it already is.
void catch_fatal_signals(const Device& device);

}  // namespace clsan::layer
