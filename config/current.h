#pragma once

#include "config/options.h"

namespace clsan::config {

/// The options of this process, or the defaults until make_current() is called. Safe from any thread.
const Options& current() noexcept;

void make_current(const Options& options);

}  // namespace clsan::config
