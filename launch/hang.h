#pragma once

#include <chrono>
#include <memory>

#include "report/finding.h"
#include "shadow/launch.h"

namespace clsan::checks {

/// The launch has run for longer than the limit.
report::Finding hang(const std::shared_ptr<const launch::Launch>& launch, std::chrono::milliseconds limit);

}  // namespace clsan::checks
