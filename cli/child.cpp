#include "cli/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>

#include "cli/program.h"

namespace clsan::cli {
namespace {

void deliver_to_self(int signal) {
  sigset_t one;
  ::sigemptyset(&one);
  ::sigaddset(&one, signal);
  ::raise(signal);
  ::sigprocmask(SIG_UNBLOCK, &one, nullptr);
  ::sigprocmask(SIG_BLOCK, &one, nullptr);
}

bool is_stop(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

bool terminal_sent_to_group(const siginfo_t& info) {
  if (info.si_code != SI_KERNEL) return false;
  const int signal = info.si_signo;
  // A hang-up goes to the session's leader alone.
  if (signal == SIGHUP || signal == SIGCONT) return ::getsid(0) != ::getpid();
  return signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || is_stop(signal);
}

void forward(const siginfo_t& info, pid_t child) {
  const bool from_child = info.si_code <= SI_USER && info.si_pid == child;
  const bool already_there = terminal_sent_to_group(info) && ::getpgid(child) == ::getpgrp();
  if (from_child || already_there) return;
  if (info.si_code == SI_QUEUE) {
    ::sigqueue(child, info.si_signo, info.si_value);
  } else {
    ::kill(child, info.si_signo);
  }
}

Ending supervise(pid_t child, const sigset_t& signals) {
  for (;;) {
    siginfo_t info{};
    const int signal = ::sigwaitinfo(&signals, &info);
    int status = 0;
    if (::waitpid(child, &status, WNOHANG) == child) return ending_of(status);
    if (signal < 0 || signal == SIGCHLD) continue;
    forward(info, child);
    // The shell watches this process to learn that the job has stopped.
    if (is_stop(signal)) deliver_to_self(signal);
  }
}

}  // namespace

Ending ending_of(int wait_status) {
  if (WIFSIGNALED(wait_status)) return {128 + WTERMSIG(wait_status), WTERMSIG(wait_status)};
  return {WEXITSTATUS(wait_status)};
}

Ending run_child(const std::filesystem::path& program, const std::vector<std::string>& arguments) {
  const std::vector<char*> argv = c_strings(arguments);
  std::array<int, 2> exec_result{};
  if (::pipe2(exec_result.data(), O_CLOEXEC) != 0) throw cannot_run(program, errno);

  sigset_t all;
  sigset_t inherited_mask;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &inherited_mask);
  // While SIGCHLD is ignored, the kernel discards the child's status.
  const auto inherited_action = std::signal(SIGCHLD, SIG_DFL);

  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) throw cannot_run(program, errno);
  if (child == 0) {
    // SIGKILL cannot be passed on any other way.
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (::getppid() != parent) ::raise(SIGKILL);
    std::signal(SIGCHLD, inherited_action);
    ::sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
    ::execvp(program.c_str(), argv.data());
    const int error = errno;
    [[maybe_unused]] const auto written = ::write(exec_result[1], &error, sizeof error);
    ::_exit(kNotFound);
  }

  ::close(exec_result[1]);
  int error = 0;
  const bool exec_failed = ::read(exec_result[0], &error, sizeof error) > 0;
  ::close(exec_result[0]);
  const Ending ending = supervise(child, all);
  if (exec_failed) throw cannot_run(program, error);
  return ending;
}

void end_as(Ending ending) {
  if (ending.signal != 0) {
    // This process's core file would overwrite the program's.
    ::prctl(PR_SET_DUMPABLE, 0);
    std::signal(ending.signal, SIG_DFL);
    deliver_to_self(ending.signal);
  }
  std::exit(ending.status);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace clsan::cli
