#include "config/loader_swap.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "config/options.h"

namespace clsan::config {
namespace {

namespace fs = std::filesystem;

constexpr const char* kReplacementFolders = "CLSAN_REPLACEMENT_LOADER_FOLDERS";
constexpr const char* kDefaultLoaders = "CLSAN_DEFAULT_LOADERS";

std::vector<fs::path> get_paths(const char* variable) {
  const char* value = std::getenv(variable);
  std::istringstream list(value != nullptr ? value : "");
  std::vector<fs::path> paths;
  for (std::string path; std::getline(list, path, ':');) paths.emplace_back(path);
  return paths;
}

void set_paths(const char* variable, const std::vector<fs::path>& paths) {
  std::string list;
  for (const fs::path& path : paths) list += (list.empty() ? "" : ":") + path.string();
  if (::setenv(variable, list.c_str(), 1) != 0) throw Error(std::string("cannot set ") + variable);
}

}  // namespace

LoaderSwap LoaderSwap::from_environment() { return {get_paths(kReplacementFolders), get_paths(kDefaultLoaders)}; }

void LoaderSwap::put_in_environment() const {
  set_paths(kReplacementFolders, replacement_folders);
  set_paths(kDefaultLoaders, default_loaders);
}

bool binary_holds(const fs::path& binary, std::string_view text) {
  std::ostringstream bytes;
  bytes << std::ifstream(binary, std::ios::binary).rdbuf();
  return bytes.view().find(text) != std::string_view::npos;
}

// Trying the loader instead would start the drivers. It must both read the variable and look up a layer's entry point.
bool loads_layers(const fs::path& loader) {
  return binary_holds(loader, "OPENCL_LAYERS") && binary_holds(loader, "clInitLayer");
}

}  // namespace clsan::config
