#include <poll.h>
#include <pty.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "fixture.h"

namespace clsan::testing {
namespace {

/// The command on a terminal of its own, running a script that names the signals it gets.
class OnTerminal {
 public:
  explicit OnTerminal(const std::string& command) : pid_(::forkpty(&terminal_, nullptr, nullptr, nullptr)) {
    if (pid_ < 0) throw std::runtime_error("forkpty failed");
    if (pid_ > 0) return;
    std::signal(SIGINT, SIG_DFL);
    ::execl(command.c_str(), "clsan", "sh", "-c",
            "trap 'echo INT' INT; trap 'echo USR1' USR1; trap 'echo TERM; exit 5' TERM;"
            "echo ready; while :; do sleep 0.05; done",
            nullptr);
    ::_exit(127);
  }
  OnTerminal(const OnTerminal&) = delete;
  OnTerminal& operator=(const OnTerminal&) = delete;
  ~OnTerminal() {
    if (::waitpid(pid_, nullptr, WNOHANG) == 0) {
      send(SIGKILL);
      wait();
    }
    ::close(terminal_);
  }

  void send(int signal) const { ::kill(pid_, signal); }
  void type(char key) const { ASSERT_EQ(::write(terminal_, &key, 1), 1); }

  int wait() const {
    int status = 0;
    ::waitpid(pid_, &status, WUNTRACED);
    return status;
  }

  std::string read_until(const std::string& word) const {
    std::string text;
    pollfd ready{terminal_, POLLIN, 0};
    char letter = 0;
    while (!text.ends_with(word) && ::poll(&ready, 1, 30'000) > 0 && ::read(terminal_, &letter, 1) == 1) text += letter;
    EXPECT_THAT(text, HasSubstr(word));
    return text;
  }

 private:
  int terminal_ = -1;
  pid_t pid_;
};

using CommandSignals = CommandTest;

TEST_F(CommandSignals, TheCommandDiesByTheProgramsSignal) {
  EXPECT_EQ(clsan({"sh", "-c", "kill -TERM $$"}).signal, SIGTERM);
  EXPECT_EQ(clsan({"sh", "-c", "\"$ANNOUNCE\" failed; kill -KILL $$"}).signal, SIGKILL);
}

TEST_F(CommandSignals, ASignalSentToTheCommandReachesTheProgram) {
  const OnTerminal job(command);
  job.read_until("ready");
  job.send(SIGUSR1);
  job.read_until("USR1");
  job.send(SIGTERM);
  job.read_until("TERM");
  EXPECT_EQ(job.wait(), W_EXITCODE(5, 0));
}

TEST_F(CommandSignals, ControlCArrivesOnce) {
  const OnTerminal job(command);
  job.read_until("ready");
  // While the command is stopped, a copy that it passes on cannot merge with the terminal's.
  job.send(SIGSTOP);
  job.wait();
  job.type('\x03');
  job.read_until("INT");
  job.send(SIGCONT);
  job.send(SIGTERM);
  EXPECT_THAT(job.read_until("TERM"), Not(HasSubstr("INT")));
  EXPECT_EQ(job.wait(), W_EXITCODE(5, 0));
}

TEST_F(CommandSignals, KillingTheCommandKillsTheProgram) {
  // The pipe closes only when the program is gone; a survivor would write to it.
  const auto outcome = shell(R"(TMPDIR=$PWD "$CLSAN" sh -c 'kill -9 $PPID; sleep 5 >&- 2>&-; echo survived' | cat)");
  EXPECT_EQ(outcome.out, "");
}

TEST_F(CommandSignals, IgnoredAndBlockedSignalsAreInherited) {
  const auto masks = [&](const std::string& wrapper) {
    return run({"env", "--ignore-signal=HUP,CHLD", "--block-signal=USR2", wrapper, "grep", "-E", "^Sig(Blk|Ign)",
                "/proc/self/status"});
  };
  const auto outcome = masks(command);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, masks("env").out);
}

}  // namespace
}  // namespace clsan::testing
