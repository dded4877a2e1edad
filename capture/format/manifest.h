#pragma once

#include <string>
#include <string_view>

#include "capture/format/capture.h"

namespace clsan::capture {

/// It rises only when an older clsan would replay a capture wrongly. A field that may be ignored needs no new version.
inline constexpr int kFormatVersion = 1;

/// Throws Error for a name or an option that is not UTF-8.
std::string to_manifest(const Capture& capture);

/// The files in the result are yet to be read. Throws Error.
Capture from_manifest(std::string_view text);

}  // namespace clsan::capture
