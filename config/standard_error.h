#pragma once

#include <thread>

#include "config/session.h"

/// How reports reach the clsan command's own standard error from a process whose test runner or launcher has captured
/// its descriptor 2. The command listens on a Unix socket beside the session's file, and sends a copy of the descriptor
/// to whoever connects. Unlike opening /proc/PID/fd/2, that works for sockets and shares a file's offset.
namespace clsan::config {

/// Closes its descriptor, if it has one.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// None if there is no command, or it has ended. Keep it for one write only, so that a process that outlives the
/// command keeps no reader waiting. It is safe in a signal handler.
Descriptor borrow_standard_error() noexcept;

/// The command's end, which serves from a thread of its own. If it cannot start, processes use their own descriptors.
class StandardErrorLender {
 public:
  explicit StandardErrorLender(const Session& session);
  ~StandardErrorLender();
  StandardErrorLender(const StandardErrorLender&) = delete;
  StandardErrorLender& operator=(const StandardErrorLender&) = delete;

 private:
  Descriptor listener_;
  std::thread server_;
};

}  // namespace clsan::config
