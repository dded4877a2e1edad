#include "cli/command_output.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "cli/failure.h"

namespace clsan::cli {

CommandOutput output_of(const std::vector<std::string>& command, char* const* environment, Errors errors) {
  CommandOutput result{{kNotFound}};
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) return result;
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, pipe[1], STDOUT_FILENO);
  if (errors == Errors::dropped) {
    ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  } else {
    ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  pid_t pid = 0;
  const int error =
      ::posix_spawn(&pid, command.front().c_str(), &actions, nullptr, c_strings(command).data(), environment);
  ::posix_spawn_file_actions_destroy(&actions);
  ::close(pipe[1]);

  std::array<char, 4096> block{};
  for (ssize_t size = 0; (size = ::read(pipe[0], block.data(), block.size())) > 0;) {
    result.output.append(block.data(), size);
  }
  ::close(pipe[0]);
  if (int status = 0; error == 0 && ::waitpid(pid, &status, 0) == pid) result.ending = ending_of(status);
  return result;
}

}  // namespace clsan::cli
