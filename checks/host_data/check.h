#pragma once

#include <memory>

#include "shadow/check.h"

namespace clsan::host_data {

/// Keeps each buffer's sample in step with the commands that write to it, and judges it when a kernel reads it.
std::unique_ptr<shadow::Check> make_check();

}  // namespace clsan::host_data
