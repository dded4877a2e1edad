#pragma once

#include <filesystem>
#include <string>
#include <vector>

/// Questions for the dynamic linker, which alone knows how RPATH, LD_LIBRARY_PATH, RUNPATH and its cache combine.
namespace clsan::cli {

/// The libraries that the program would start with, in lookup order, if `preload` were added to LD_PRELOAD. None of the
/// program's code runs. Empty for a script or a static program.
std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& program, const std::string& preload = {});

/// Whether dlopen would find the library. None of its code runs.
bool can_load(const std::filesystem::path& library);

/// Whether the path is free of the separators and substitutions of LD_LIBRARY_PATH and LD_PRELOAD.
bool fits_linker_list(const std::string& path);

}  // namespace clsan::cli
