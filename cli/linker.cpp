#include "cli/linker.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "cli/child.h"
#include "cli/environment.h"

namespace clsan::cli {
namespace {

std::string own_linker() {
  Dl_info info{};
  return ::dladdr(reinterpret_cast<void*>(::getauxval(AT_BASE)), &info) != 0 ? info.dli_fname : "";
}

std::string output_of(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) return {};
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t pid = 0;
  const int error = ::posix_spawn(&pid, command.front().c_str(), &actions, nullptr, c_strings(command).data(),
                                  c_strings(environment).data());
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(pipe[1]);

  std::string output;
  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(pipe[0], block.data(), block.size())) > 0;) output.append(block.data(), size);
  ::close(pipe[0]);
  if (error == 0) ::waitpid(pid, nullptr, 0);
  return output;
}

}  // namespace

std::vector<std::filesystem::path> libraries_of(const std::filesystem::path& program, const std::string& preload) {
  // $ORIGIN counts from the real file.
  std::istringstream listing(output_of(
      {own_linker(), "--list", std::filesystem::canonical(program)},
      {"LD_LIBRARY_PATH=" + variable("LD_LIBRARY_PATH"), "LD_PRELOAD=" + join_lists(variable("LD_PRELOAD"), preload)}));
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

bool fits_linker_list(const std::string& path) { return path.find_first_of(":; $") == std::string::npos; }

}  // namespace clsan::cli
