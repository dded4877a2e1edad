#pragma once

#include <filesystem>

/// Paths that are fixed when this code is loaded, because the program may change its directory afterwards.
namespace clsan::compiler {

/// Where clsan-compiler belongs in the tree that holds lib/libclsan.so or bin/clsan.
const std::filesystem::path& tool_path();

/// The working directory at that time.
const std::filesystem::path& first_directory();

}  // namespace clsan::compiler
