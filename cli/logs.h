#pragma once

#include <filesystem>

#include "config/options.h"

namespace clsan::cli {

/// Checks that the logs can be written and empties the shared ones. Returns the options with the logs' paths made
/// absolute, since processes change directory. Throws Failure.
config::Options prepare_logs(config::Options options, const std::filesystem::path& program);

}  // namespace clsan::cli
