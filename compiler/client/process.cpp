#include "compiler/client/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>
#include <vector>

#include "compiler/client/location.h"
#include "report/reporter.h"
#include "support/text.h"

namespace clsan::compiler {
namespace {

using Clock = std::chrono::steady_clock;
using Streams = std::array<const File*, File::kLowest>;

void check(int error) {
  if (error != 0) throw std::system_error(error, std::generic_category());
}

// These would load the program's libraries, perhaps another LLVM, into the tool.
bool is_withheld(std::string_view entry, const Process::Tool& tool) {
  const std::string_view name = entry.substr(0, entry.find('='));
  return name == "LD_PRELOAD" || (name == "LD_LIBRARY_PATH" && !tool.loads_drivers) || name == "OPENCL_LAYERS";
}

std::vector<char*> tool_environment(const Process::Tool& tool) {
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

std::string path_of(const Process::Tool& tool) { return tool_path().parent_path() / tool.name; }

pid_t spawn(const Process::Tool& tool, const Streams& streams) {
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

  std::string path = path_of(tool);
  std::vector<char*> arguments{path.data()};
  for (const std::string& argument : tool.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);
  pid_t child = 0;
  check(::posix_spawn(&child, arguments[0], &settings.actions, &settings.attributes, arguments.data(),
                      tool_environment(tool).data()));
  return child;
}

// The limit on time also ends a tool whose program has died. A core file would land in the user's directory.
void confine(pid_t child, const Process::Tool& tool) {
  const auto seconds = static_cast<rlim_t>(tool.timeout.count());
  const rlimit time{seconds + 1, seconds + 2};
  const rlimit core{0, 0};
  if (!tool.loads_drivers) ::prlimit(child, RLIMIT_CPU, &time, nullptr);
  ::prlimit(child, RLIMIT_CORE, &core, nullptr);
}

std::string too_slow(const Process::Tool& tool) {
  return tool.name + " took more than " + counted(tool.timeout.count(), "second");
}

}  // namespace

Process::Process(std::string_view command, std::string_view input)
    : Process({"clsan-compiler", {std::string(command)}, std::chrono::seconds{config::current().compiler_timeout}},
              input) {}

Process::Process(Tool tool, std::string_view input)
    : tool_(std::move(tool)), deadline_(Clock::now() + tool_.timeout), parent_(::getpid()) {
  try {
    start(input);
  } catch (const std::system_error& error) {
    failure_ = fmt::format("{} could not be started from {}: {}", tool_.name, path_of(tool_), error.what());
  }
}

Process::~Process() { finish(); }

void Process::start(std::string_view input) {
  // Files in memory never fill up or break as pipes do, so nothing has to feed or drain them.
  const File request = File::in_memory();
  request.write(input);
  ::lseek(request.descriptor(), 0, SEEK_SET);
  output_ = File::in_memory();
  errors_ = File::in_memory();

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) check(errno);
  const File held_by_tool(ends[1]);
  lifeline_ = File(ends[0]);

  child_ = spawn(tool_, {&request, &output_, &errors_, &held_by_tool});
  if (const auto handle = ::syscall(SYS_pidfd_open, child_, 0); handle >= 0) child_handle_ = File(handle);
  confine(child_, tool_);
}

bool Process::ends_by(Clock::time_point deadline) const {
  std::array<pollfd, 2> signs{{{lifeline_.descriptor(), POLLIN}, {child_handle_.descriptor(), POLLIN}}};
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    const int ready = ::poll(signs.data(), signs.size(), left > 0 ? static_cast<int>(left) : 0);
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

siginfo_t Process::finish() {
  siginfo_t ending{};
  const pid_t child = std::exchange(child_, 0);
  // After a fork the tool still works for the parent.
  if (child == 0 || ::getpid() != parent_) return ending;
  if (!ends_by(Clock::now())) ::kill(-child, SIGKILL);

  const int handle = child_handle_.descriptor();
  if (handle < 0 || (TEMP_FAILURE_RETRY(::waitid(P_PIDFD, handle, &ending, WEXITED)) != 0 && errno != ECHILD)) {
    TEMP_FAILURE_RETRY(::waitid(P_PID, child, &ending, WEXITED));
  }
  return ending;
}

std::string Process::describe(const siginfo_t& ending) const {
  if (ending.si_code == CLD_KILLED || ending.si_code == CLD_DUMPED) {
    if (ending.si_status == SIGXCPU) return too_slow(tool_);
    return fmt::format("{} crashed ({})", tool_.name, ::strsignal(ending.si_status));
  }
  if (ending.si_status == 0 && output_.size() != 0) return {};

  std::string text = ending.si_status == 0 ? tool_.name + " ended without an answer"
                                           : fmt::format("{} ended with status {}", tool_.name, ending.si_status);
  const std::string said = errors_.read(300);
  if (!said.empty()) text += ": " + said.substr(0, said.find('\n'));
  return text;
}

Process::Result Process::wait() {
  if (child_ != 0 && failure_.empty()) {
    const bool in_time = ends_by(deadline_);
    const siginfo_t ending = finish();
    failure_ = in_time ? describe(ending) : too_slow(tool_);
  }
  if (!failure_.empty()) return {.failure = failure_};
  return {.output = output_.read()};
}

}  // namespace clsan::compiler
