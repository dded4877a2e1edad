#pragma once

#include "capture/format/capture.h"
#include "shadow/signature.h"

/// Tells a comparison what the bytes behind an argument mean.
namespace clsan::capture {

/// An argument that is yet to be set.
Argument argument_for(const shadow::Parameter& parameter);

void describe_pixels(const Image& image, Argument& argument);

}  // namespace clsan::capture
