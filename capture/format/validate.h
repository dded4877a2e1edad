#pragma once

#include "capture/format/capture.h"

namespace clsan::capture {

/// Throws Error unless the parts of the manifest fit each other, and its paths stay in its folder. Code that runs a
/// capture relies on that.
void validate(const Capture& capture);

}  // namespace clsan::capture
