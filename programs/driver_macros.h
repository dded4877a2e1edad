#pragma once

#include <memory>

#include "compiler/client/analysis.h"
#include "driver/device.h"

namespace clsan::programs {

/// Waits for the analysis, asks the driver about the macros and features that the source left to it, and has the source
/// read again until both agree. That gives `analysis` itself if they did at once, and null if the driver gave no
/// answer.
std::shared_ptr<compiler::Analysis> with_drivers_macros(std::shared_ptr<compiler::Analysis> analysis,
                                                        cl_context context, const Device& device);

}  // namespace clsan::programs
