#include "layer/interrupts.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <tuple>

#include "config/current.h"
#include "layer/ending_thread.h"
#include "layer/signal_action.h"

namespace clsan::layer {
namespace {

constexpr std::array kInterrupts{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGALRM, SIGXCPU};

void on_interrupt(int signal) {
  // A later handler that calls its predecessor would have found none without clsan.
  if (action_of(signal).sa_handler != on_interrupt) return;
  const int saved_errno = errno;
  end_badly_from_handler({Ending::Cause::interrupt, signal});
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = raise(signal);
  errno = saved_errno;
}

}  // namespace

void catch_interrupts() {
  // The first process of a container is not killed by these signals.
  if (!config::current().handle_signals || getpid() == 1) return;
  struct sigaction ours{};
  ours.sa_handler = on_interrupt;
  // Go's runtime requires this of every handler.
  ours.sa_flags = SA_ONSTACK | SA_RESTART;
  for (const int signal : kInterrupts) {
    if (action_of(signal).sa_handler == SIG_DFL) sigaction(signal, &ours, nullptr);
  }
}

void release_interrupts() {
  for (const int signal : kInterrupts) {
    if (action_of(signal).sa_handler == on_interrupt) std::ignore = std::signal(signal, SIG_DFL);
  }
}

}  // namespace clsan::layer
