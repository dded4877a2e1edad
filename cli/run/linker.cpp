#include "cli/run/linker.h"

#include <dlfcn.h>
#include <sys/auxv.h>

#include <algorithm>
#include <sstream>

#include "cli/command_output.h"
#include "cli/environment.h"

namespace clsan::cli {
namespace {

std::string own_linker() {
  Dl_info info{};
  return ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &info) != 0 ? info.dli_fname : "";
}

}  // namespace

std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& program, const std::string& preload) {
  // $ORIGIN counts from the real file.
  const std::vector<std::string> command{own_linker(), "--list", std::filesystem::canonical(program)};
  const std::vector<std::string> environment{"LD_LIBRARY_PATH=" + variable("LD_LIBRARY_PATH"),
                                             "LD_PRELOAD=" + join_lists(variable("LD_PRELOAD"), preload)};
  std::istringstream listing(output_of(command, c_strings(environment).data(), Errors::dropped).output);
  std::vector<std::filesystem::path> libraries;
  // A line is "\tname => path (0x...)", or "\tpath (0x...)" when the two are the same.
  for (std::string line; std::getline(listing, line);) {
    const std::size_t arrow = line.find(" => ");
    const std::size_t start = arrow != std::string::npos ? arrow + 4 : 1;
    const std::size_t end = line.rfind(" (0x");
    if (end != std::string::npos && end > start) libraries.emplace_back(line.substr(start, end - start));
  }
  return libraries;
}

bool can_load(const std::filesystem::path& library) {
  std::error_code missing;
  if (!fits_linker_list(library)) return std::filesystem::exists(library, missing);
  return std::ranges::any_of(libraries_of("/proc/self/exe", library),
                             [&](const std::filesystem::path& path) { return path.filename() == library.filename(); });
}

bool fits_linker_list(const std::string& path) { return path.find_first_of(":; $") == std::string::npos; }

}  // namespace clsan::cli
