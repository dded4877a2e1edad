#pragma once

#include <filesystem>

#include "report/finding.h"

namespace clsan::report {

/// Saves the texts of the finding's places in the folder, and makes the places name those files. A file is named after
/// what it holds, so processes can share the folder. Throws std::system_error.
void save_sources(Finding& finding, const std::filesystem::path& folder);

}  // namespace clsan::report
