#pragma once

#include <pthread.h>

#include <cerrno>
#include <mutex>

namespace clsan {

/// The one State of the process, behind a lock that survives fork. It is never destroyed, because the program may call
/// OpenCL from its own destructors. State::after_fork(), if there is one, runs in each child.
template <typename State>
class ProcessWide {
 public:
  /// Calls action(State&) under the lock, and lets neither an exception nor a change of errno reach the program.
  /// Does nothing when a signal handler has interrupted an action on this thread, where waiting would never end.
  template <typename Action>
  static void with(Action&& action) noexcept {
    if (entered_) return;
    entered_ = true;
    const int program_errno = errno;
    // Cancelling the thread inside a write would unwind through noexcept and end the process.
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    try {
      pthread_once(&fork_handlers_, [] { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); });
      const std::scoped_lock lock(mutex_);
      if (state_ == nullptr) state_ = new State;
      action(*state_);
    } catch (...) {  // Out of memory, so there is none to say so with either.
    }
    pthread_setcancelstate(cancel_state, nullptr);
    errno = program_errno;
    entered_ = false;
  }

 private:
  static void before_fork() {
    if (!entered_) mutex_.lock();
  }

  static void after_fork_in_parent() {
    if (!entered_) mutex_.unlock();
  }

  static void after_fork_in_child() {
    if (entered_) return;
    mutex_.unlock();
    if constexpr (requires(State& state) { state.after_fork(); }) with([](State& state) { state.after_fork(); });
  }

  static inline pthread_once_t fork_handlers_ = PTHREAD_ONCE_INIT;
  static inline std::mutex mutex_;
  static inline State* state_ = nullptr;
  static inline thread_local bool entered_ = false;
};

}  // namespace clsan
