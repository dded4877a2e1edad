#pragma once

#include "capture/format/verdict.h"
#include "capture/replay/differences.h"

namespace clsan::capture {

/// A verdict with the first difference in its message. Each side is given as in "on 'NVIDIA H100'".
Verdict describe_differences(const Capture& capture, const std::vector<Difference>& differences, const std::string& one,
                             const std::string& other);

}  // namespace clsan::capture
