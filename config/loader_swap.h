#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace clsan::config {

/// What the command tells the layer after it has swapped an ICD loader that ignores layers for one that takes them.
/// Loaders differ in which drivers they find and in the order of the platforms. So the replacement only carries calls
/// to the layer, which passes them on to the loader that the process would have had:
///
///   program -> replacement -> clsan -> original loader -> drivers
struct LoaderSwap {
  /// Empty if no command has swapped a loader.
  static LoaderSwap from_environment();
  /// Throws Error.
  void put_in_environment() const;

  /// Where processes load a replacement from. A loader from any other folder is the process's own.
  std::vector<std::filesystem::path> replacement_folders;
  /// What a program with no search path of its own would have loaded, under each of the loader's file names.
  std::vector<std::filesystem::path> default_loaders;
};

bool binary_holds(const std::filesystem::path& binary, std::string_view text);

bool loads_layers(const std::filesystem::path& loader);

}  // namespace clsan::config
