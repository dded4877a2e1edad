#include "support/process.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

namespace clsan::testing {
namespace {

// Below CTest's time-out, so that a hung program is cleaned up and its output shown.
constexpr std::chrono::seconds hang_limit{150};
constexpr int cannot_execute = 127;

void redirect(int descriptor, const std::filesystem::path& path, int flags) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (file < 0 || dup2(file, descriptor) < 0) _exit(cannot_execute);
}

[[noreturn]] void become(const Command& command, const TempFolder& streams) {
  setpgid(0, 0);
  const rlimit no_core_dumps{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_dumps);
  redirect(STDIN_FILENO, streams / "in", O_RDONLY);
  redirect(STDOUT_FILENO, streams / "out", O_WRONLY | O_CREAT | O_APPEND);
  redirect(STDERR_FILENO, streams / "err", O_WRONLY | O_CREAT | O_APPEND);
  for (const auto& [name, value] : command.environment) {
    if (value) {
      setenv(name.c_str(), value->c_str(), 1);
    } else {
      unsetenv(name.c_str());
    }
  }

  std::vector<char*> argv;
  for (const auto& argument : command.arguments) argv.push_back(const_cast<char*>(argument.c_str()));
  argv.push_back(nullptr);
  const auto& folder = command.folder.empty() ? streams.path() : command.folder;
  if (chdir(folder.c_str()) == 0) execvp(argv[0], argv.data());
  std::perror(argv[0]);
  _exit(cannot_execute);
}

std::optional<int> wait_unless_hung(pid_t child) {
  const auto deadline = std::chrono::steady_clock::now() + hang_limit;
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (std::chrono::steady_clock::now() > deadline) {
      kill(-child, SIGKILL);
      waitpid(child, &status, 0);
      return std::nullopt;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return status;
}

}  // namespace

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "clsan-test-XXXXXX";
  if (!mkdtemp(name.data())) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

Outcome run_process(const Command& command) {
  const TempFolder streams;
  write_file(streams / "in", command.input);

  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child == 0) become(command, streams);

  const auto status = wait_unless_hung(child);
  Outcome outcome{.out = read_file(streams / "out"), .err = read_file(streams / "err")};
  if (!status)
    throw std::runtime_error(command.arguments.front() + " hung after printing:\n" + outcome.out + outcome.err);
  outcome.signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
  outcome.status = outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(*status);
  return outcome;
}

std::string read_file(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

void write_file(const std::filesystem::path& path, const std::string& text) { std::ofstream(path) << text; }

}  // namespace clsan::testing
