#pragma once

#include <csignal>

namespace clsan::layer {

inline struct sigaction action_of(int signal) {
  struct sigaction current{};
  sigaction(signal, nullptr, &current);
  return current;
}

}  // namespace clsan::layer
