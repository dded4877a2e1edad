#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <string>
#include <string_view>

#include "compiler/client/spawn.h"
#include "support/file.h"

namespace clsan::compiler {

/// One run of clsan-compiler or of another tool from its folder, beside the caller. It is for one thread at a time.
class Process {
 public:
  struct Result {
    /// A program that reaps every child hides how the tool ended, so this may be cut short even without a failure.
    std::string output;
    std::string failure;  ///< Empty on success; else such as "clsan-compiler took more than 60 seconds".
  };

  Process(Tool tool, std::chrono::seconds timeout, std::string_view input);
  /// Starts `clsan-compiler <command>` on the input and returns at once. wait() tells of a failure to start.
  Process(std::string_view command, std::string_view input);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Kills the tool if it still runs.
  ~Process();

  /// Waits until the tool ends or its timeout has passed since it started.
  Result wait();

 private:
  void start(std::string_view input);
  [[nodiscard]] bool ends_by(std::chrono::steady_clock::time_point deadline) const;
  /// Kills the tool unless it has ended. The result is all zeros if the program took the status.
  siginfo_t finish();
  [[nodiscard]] std::string describe(const siginfo_t& ending) const;

  Tool tool_;
  std::chrono::seconds timeout_;
  std::chrono::steady_clock::time_point deadline_;
  pid_t parent_ = 0;
  pid_t child_ = 0;
  File child_handle_;  ///< Where the kernel has pidfds. Unlike the number, it never comes to mean another child.
  File lifeline_;      ///< A pipe that the tool holds open. It shows the end whatever the program does with SIGCHLD.
  File output_;
  File errors_;
  std::string failure_;
};

}  // namespace clsan::compiler
