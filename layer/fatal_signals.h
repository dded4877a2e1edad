#pragma once

namespace clsan::layer {

/// Puts clsan's handler for crashes in front of those installed so far, unless it already is.
void catch_fatal_signals();

}  // namespace clsan::layer
