#include "compiler/client/process.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

namespace clsan::compiler {
namespace {

using ToolProcess = CompilerTest;

[[noreturn]] void exit_if_echoed(Process& process) { ::_exit(process.wait().output == "text" ? 0 : 1); }

TEST_F(ToolProcess, CarriesMoreThanAPipeHolds) {
  const std::string input(1U << 20U, '\xff');
  EXPECT_TRUE(Process("echo", input).wait().output == input);
}

TEST_F(ToolProcess, SaysHowTheToolFailed) {
  EXPECT_THAT(Process("crash", "").wait().failure, HasSubstr("crashed"));
  EXPECT_EQ(Process("refuse", "").wait().failure, "clsan-compiler ended with status 3: no such command");
  EXPECT_EQ(Process("echo", "").wait().failure, "clsan-compiler ended without an answer");
}

TEST_F(ToolProcess, KillsAToolThatIsTooSlow) {
  apply({.compiler_timeout = 1});
  EXPECT_EQ(Process("hang", "").wait().failure, "clsan-compiler took more than 1 second");
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(ToolProcess, LeavesNoChildWhenAbandoned) {
  {
    const Process process("hang", "");
  }
  EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
}

TEST_F(ToolProcess, WithholdsDescriptorsAndLibraries) {
  const auto body = [] {
    ::dup2(::open("/dev/null", O_RDONLY), 100);
    for (const char* name : {"LD_PRELOAD", "LD_LIBRARY_PATH", "OPENCL_LAYERS"}) ::setenv(name, "withheld", 1);
    ::setenv("KEPT", "1", 1);
    const std::string seen = Process("inheritance", "").wait().output;
    const auto has = [&](const char* text) { return seen.find(text) != std::string::npos; };
    ::_exit(has("KEPT=1") && !has("=withheld") && !has("open descriptor") ? 0 : 1);
  };
  EXPECT_EXIT(body(), ExitedWithCode(0), "");
}

TEST_F(ToolProcess, WorksWithSigchldIgnoredStreamsClosedAndAnotherDirectory) {
  const auto body = [&] {
    std::signal(SIGCHLD, SIG_IGN);
    for (int stream = 0; stream < 3; ++stream) ::close(stream);
    std::filesystem::current_path(folder.path());
    Process process("echo", "text");
    if (::fcntl(STDOUT_FILENO, F_GETFD) >= 0) ::_exit(2);
    exit_if_echoed(process);
  };
  EXPECT_EXIT(body(), ExitedWithCode(0), "");
}

TEST_F(ToolProcess, WorksWhenTheProgramReapsIt) {
  Process process("echo", "text");
  ASSERT_GT(::wait(nullptr), 0);
  EXPECT_EQ(process.wait().output, "text");
}

TEST_F(ToolProcess, AnswersBothSidesOfAFork) {
  Process process("echo", "text");
  EXPECT_EXIT(exit_if_echoed(process), ExitedWithCode(0), "");
  EXPECT_EQ(process.wait().output, "text");
}

}  // namespace
}  // namespace clsan::compiler
