#pragma once

#include <filesystem>
#include <optional>

#include "config/options.h"

namespace clsan::cli {

/// Says, on standard error and in the logs, that the layer never loaded, and why that may be.
void report_unchecked_run(const config::Options& options, const std::optional<std::filesystem::path>& unfit_loader);

}  // namespace clsan::cli
