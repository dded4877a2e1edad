#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>

/// What passes between the benchmark and a worker. A worker first sends a reply with its device's name, and then one
/// reply for each request.
namespace clsan::bench {

struct Request {
  std::size_t workload = 0;
  std::size_t steps = 0;
};

struct Reply {
  bool failed = false;
  double seconds = 0;
  std::array<char, 512> text{};
};

template <typename Message>
bool send_message(int socket, const Message& message) {
  return TEMP_FAILURE_RETRY(send(socket, &message, sizeof message, MSG_NOSIGNAL)) == sizeof message;
}

template <typename Message>
bool receive_message(int socket, Message& message) {
  return TEMP_FAILURE_RETRY(recv(socket, &message, sizeof message, 0)) == sizeof message;
}

}  // namespace clsan::bench
