#pragma once

#include <chrono>
#include <memory>

#include "report/finding.h"
#include "shadow/launch.h"

namespace clsan::launch {

/// The launch has run for longer than the limit.
report::Finding hang(const std::shared_ptr<const shadow::Launch>& launch, std::chrono::milliseconds limit);

}  // namespace clsan::launch
