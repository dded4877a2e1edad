#pragma once

#include <memory>

#include "shadow/check.h"

namespace clsan::api {

/// Refuses a command that leaves its memory, which the driver might compare only with the padded parent, and explains
/// why the driver refused one.
std::unique_ptr<shadow::Check> make_transfer_check();

}  // namespace clsan::api
