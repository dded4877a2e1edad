#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/doctor/verdict.h"

/// What can be told from files alone.
namespace clsan::cli::doctor {

/// Whether clsan's own parts are in place.
Verdict examine_installation();

/// Which loader the program gets. It then arranges the environment as for a run, with links under `scratch`.
Verdict examine_loader(const std::filesystem::path& program, const std::filesystem::path& scratch);

/// Drivers that are installed but that the loader cannot use, each with its fix. Other drivers work regardless.
std::vector<std::string> unusable_drivers();

}  // namespace clsan::cli::doctor
