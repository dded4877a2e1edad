#include "cli/run/loader.h"

#include <algorithm>
#include <string>
#include <vector>

#include "cli/environment.h"
#include "cli/run/linker.h"
#include "cli/run/named_drivers.h"
#include "config/loader_swap.h"

namespace clsan::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSoname = "libOpenCL.so.1";
constexpr const char* kLinkName = "libOpenCL.so";

bool ignores_layers(const fs::path& loader) { return !loader.empty() && !config::loads_layers(loader); }

// Empty if there is none. A loader bundled under a name of its own, as in PyOpenCL's wheel, is not ours to replace.
fs::path loader_of(const fs::path& program, const std::string& preload = {}) {
  for (const fs::path& library : libraries_of(program, preload)) {
    if (library.filename().string().starts_with(kLinkName)) return library;
  }
  return {};
}

// A loader that is already in use was chosen by the user, so it outranks the distribution's.
fs::path choose_replacement(std::vector<fs::path> candidates) {
  const std::string directories = "/usr/lib/" CLSAN_MULTIARCH ":/usr/lib64:/usr/lib:/usr/local/lib";
  for (const std::string& directory : split_list(join_lists(directories, variable("LD_LIBRARY_PATH")))) {
    candidates.push_back(fs::path(directory) / kSoname);
  }
  const auto found = std::ranges::find_if(candidates, config::loads_layers);
  return found != candidates.end() ? fs::absolute(*found) : fs::path();
}

void announce_replacement(const fs::path& loader, const std::vector<fs::path>& default_loaders) {
  auto swap = config::LoaderSwap::from_environment();
  // Under another clsan command, this one sees that command's replacement as the default.
  if (swap.replacement_folders.empty()) {
    for (const fs::path& original : default_loaders) {
      if (!original.empty()) swap.default_loaders.push_back(fs::absolute(original));
    }
  }
  swap.replacement_folders.push_back(loader.parent_path());
  swap.put_in_environment();
}

fs::path put_first_on_library_path(const fs::path& loader, const fs::path& directory) {
  fs::create_directory(directory);
  for (const char* name : {kSoname, kLinkName}) fs::create_symlink(loader, directory / name);
  set_variable("LD_LIBRARY_PATH", join_lists(directory, variable("LD_LIBRARY_PATH")));
  return directory / kSoname;
}

// Preloading into a program that only might use OpenCL could put a second loader beside one that it bundles.
bool asks_for_loader(const fs::path& program) {
  return !loader_of(program).empty() || config::binary_holds(program, kSoname);
}

void preload(const fs::path& loader) {
  set_variable("LD_PRELOAD", join_lists(variable("LD_PRELOAD"), loader));
  // ASan refuses to start behind any preload, in case that replaces malloc. A loader does not.
  set_variable("ASAN_OPTIONS", join_lists(variable("ASAN_OPTIONS"), "verify_asan_link_order=0"));
}

}  // namespace

fs::path loader_linked_or_opened_by(const fs::path& program) {
  const fs::path linked = loader_of(program);
  return linked.empty() ? loader_of(program, kSoname) : linked;
}

std::optional<fs::path> arrange_loader(const fs::path& program, const fs::path& scratch) {
  // No loader lies on this executable's own search path, so it stands in for scripts and child processes.
  const fs::path self = "/proc/self/exe";
  const std::vector defaults{loader_of(self, kSoname), loader_of(self, kLinkName)};
  const std::vector in_use{loader_linked_or_opened_by(program), defaults[0], defaults[1]};
  const auto unfit = std::ranges::find_if(in_use, ignores_layers);
  if (unfit == in_use.end()) return std::nullopt;

  const fs::path replacement = choose_replacement(in_use);
  if (replacement.empty()) return *unfit;
  const fs::path link = put_first_on_library_path(replacement, scratch / "lib");
  announce_replacement(link, defaults);
  register_named_drivers_if_needed(scratch / "vendors");

  // DT_RPATH outranks LD_LIBRARY_PATH.
  fs::path remaining = loader_linked_or_opened_by(program);
  if (!ignores_layers(remaining)) return std::nullopt;
  // The link would dangle for processes that outlive the command, and the linker complains of a missing preload.
  const fs::path preloaded = fits_linker_list(replacement) ? replacement : link;
  if (!asks_for_loader(program) || ignores_layers(loader_of(program, preloaded))) return remaining;
  preload(preloaded);
  announce_replacement(preloaded, defaults);
  return std::nullopt;
}

}  // namespace clsan::cli
