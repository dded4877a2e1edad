#pragma once

#include <utility>

namespace clsan {

/// Whether this thread is in a callback from the driver, where clsan neither waits for the device nor builds. The
/// thread may be the one that would end the wait, and on Intel's CPU runtime a program built there gives zeros.
inline constinit thread_local bool in_callback = false;

class CallbackScope {
 public:
  CallbackScope() : outer_(std::exchange(in_callback, true)) {}
  CallbackScope(const CallbackScope&) = delete;
  ~CallbackScope() { in_callback = outer_; }

 private:
  bool outer_;
};

}  // namespace clsan
