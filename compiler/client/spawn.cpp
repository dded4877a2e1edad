#include "compiler/client/spawn.h"

#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <string_view>
#include <system_error>

#include "compiler/client/location.h"

namespace clsan::compiler {
namespace {

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

// These would load the program's libraries, perhaps another LLVM, into the tool.
bool is_withheld(std::string_view entry, const Tool& tool) {
  const std::string_view name = entry.substr(0, entry.find('='));
  return name == "LD_PRELOAD" || (name == "LD_LIBRARY_PATH" && !tool.loads_drivers) || name == "OPENCL_LAYERS";
}

std::vector<char*> tool_environment(const Tool& tool) {
  std::vector<char*> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (!is_withheld(*entry, tool)) entries.push_back(*entry);
  }
  entries.push_back(nullptr);
  return entries;
}

struct SpawnSettings {
  SpawnSettings() {
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawnattr_init(&attributes);
  }
  SpawnSettings(const SpawnSettings&) = delete;
  ~SpawnSettings() {
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
  }

  posix_spawn_file_actions_t actions{};
  posix_spawnattr_t attributes{};
};

}  // namespace

std::string Tool::path() const { return tool_path().parent_path() / name; }

pid_t spawn(const Tool& tool, const Streams& streams) {
  SpawnSettings settings;
  for (int number = 0; number < File::kLowest; ++number) {
    check(::posix_spawn_file_actions_adddup2(&settings.actions, streams.at(number)->descriptor(), number));
  }
  check(::posix_spawn_file_actions_addclosefrom_np(&settings.actions, File::kLowest));

  sigset_t signals;
  ::sigemptyset(&signals);
  check(::posix_spawnattr_setsigmask(&settings.attributes, &signals));
  ::sigfillset(&signals);
  check(::posix_spawnattr_setsigdefault(&settings.attributes, &signals));
  // A group of its own keeps it from a Ctrl-C that the program survives.
  check(::posix_spawnattr_setflags(&settings.attributes,
                                   POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP));

  std::string path = tool.path();
  std::vector<char*> arguments{path.data()};
  for (const std::string& argument : tool.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  pid_t child = 0;
  check(::posix_spawn(&child, arguments[0], &settings.actions, &settings.attributes, arguments.data(),
                      tool_environment(tool).data()));
  return child;
}

}  // namespace clsan::compiler
