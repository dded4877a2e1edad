#pragma once

#include <filesystem>

#include "config/options.h"

namespace clsan::cli {

/// Empties the shared logs. Returns the options with the logs' paths made absolute, since processes change directory.
/// A log that cannot be opened is mentioned here and left out, so that its note does not come from every process.
/// Throws Failure for a log that is the program or the other log.
config::Options prepare_logs(config::Options options, const std::filesystem::path& program);

}  // namespace clsan::cli
