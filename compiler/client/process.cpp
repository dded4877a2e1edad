#include "compiler/client/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>
#include <utility>

#include "report/reporter.h"
#include "support/text.h"

namespace clsan::compiler {
namespace {

using Clock = std::chrono::steady_clock;

// The limit on time also ends a tool whose program has died. A core file would land in the user's directory.
void confine(pid_t child, const Tool& tool, std::chrono::seconds timeout) {
  const auto seconds = static_cast<rlim_t>(timeout.count());
  const rlimit time{seconds + 1, seconds + 2};
  const rlimit core{0, 0};
  if (!tool.loads_drivers) ::prlimit(child, RLIMIT_CPU, &time, nullptr);
  ::prlimit(child, RLIMIT_CORE, &core, nullptr);
}

std::string too_slow(const Tool& tool, std::chrono::seconds timeout) {
  return tool.name + " took more than " + counted(timeout.count(), "second");
}

}  // namespace

Process::Process(std::string_view command, std::string_view input)
    : Process({"clsan-compiler", {std::string(command)}}, std::chrono::seconds{config::current().compiler_timeout},
              input) {}

Process::Process(Tool tool, std::chrono::seconds timeout, std::string_view input)
    : tool_(std::move(tool)), timeout_(timeout), deadline_(Clock::now() + timeout), parent_(::getpid()) {
  try {
    start(input);
  } catch (const std::system_error& error) {
    failure_ = fmt::format("{} could not be started from {}: {}", tool_.name, tool_.path(), error.what());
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
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  const File held_by_tool(ends[1]);
  lifeline_ = File(ends[0]);

  child_ = spawn(tool_, {&request, &output_, &errors_, &held_by_tool});
  if (const auto handle = ::syscall(SYS_pidfd_open, child_, 0); handle >= 0) child_handle_ = File(handle);
  confine(child_, tool_, timeout_);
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
    if (ending.si_status == SIGXCPU) return too_slow(tool_, timeout_);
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
    failure_ = in_time ? describe(ending) : too_slow(tool_, timeout_);
  }
  if (!failure_.empty()) return {.failure = failure_};
  return {.output = output_.read()};
}

}  // namespace clsan::compiler
